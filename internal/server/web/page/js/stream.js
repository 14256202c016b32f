// Decides which page holds a team's stream. A browser opens six connections to one
// origin, for all its tabs together, so one page streams each team, and only so many do.

const STREAMS = 4;

// withStream runs f with a stream held if this page may have one, and otherwise without.
// It returns who streams the team: 'this', 'another' or, as far as it knows, 'none'.
export async function withStream(team, f) {
  let who = 'none';
  if (!document.hidden && navigator.locks) {
    const first = await withLock(`team ${team}`, async () => {
      for (let slot = 0; slot < STREAMS && who !== 'this'; slot++) {
        if (await withLock(`stream ${slot}`, () => f(true))) who = 'this';
      }
    });
    if (!first) who = 'another';
  }
  if (who !== 'this') await f(false);
  return who;
}

// withLock runs f unless another page has the lock, and reports whether it did.
const withLock = (name, f) =>
  navigator.locks.request(`huddle ${name}`, { ifAvailable: true }, async (lock) => {
    if (lock) await f();
    return lock !== null;
  });
