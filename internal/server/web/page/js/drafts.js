// What has been typed and not sent. A draft is kept in the browser's storage until it is
// sent or discarded, or the person signs out.
//
// A draft is {text, label, to, calls}. "to" is the agent that it is meant for, if any.
// "calls" has, by recipient, the id under which this text has been sent with no success
// seen. To send it again under that id takes effect once.

import { state } from './state.js';

const PREFIX = 'huddle.draft ';

const drafts = new Map(); // by storage key; they last for this page even if the storage is full

// draftKey returns the storage key of a field's draft, for this person and team.
export const draftKey = (field) => `${PREFIX}${JSON.stringify([state.session.member, state.team])} ${field}`;

export const getDraft = (key) => drafts.get(key);

// teamDrafts lists the drafts of this person and team, as [key, draft].
export const teamDrafts = () => [...drafts].filter(([key]) => key.startsWith(draftKey('')));

export function setDraft(key, draft) {
  drafts.set(key, draft);
  try {
    localStorage.setItem(key, JSON.stringify(draft));
  } catch {
    // The storage is full, so the draft will not outlast this page.
  }
}

export function deleteDraft(key) {
  drafts.delete(key);
  localStorage.removeItem(key);
}

// clearDrafts deletes those of every team.
export function clearDrafts() {
  for (const key of [...drafts.keys(), ...Object.keys(localStorage)]) {
    if (key.startsWith(PREFIX)) deleteDraft(key);
  }
}

// loadDraft reads what the storage has under a key, and reports whether that is a draft's key.
export function loadDraft(key) {
  if (!key?.startsWith(PREFIX)) return false;
  const stored = localStorage.getItem(key);
  if (stored === null) drafts.delete(key);
  else drafts.set(key, JSON.parse(stored));
  return true;
}

Object.keys(localStorage).forEach(loadDraft);
