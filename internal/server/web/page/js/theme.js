// Light or dark: the system's choice, until the person makes their own.

const THEME = 'huddle.theme';
const show = () => (document.documentElement.dataset.theme = localStorage.getItem(THEME) ?? '');

// switchTheme goes to the other theme, and follows the system again if that is the system's.
export function switchTheme() {
  const system = matchMedia('(prefers-color-scheme: dark)').matches ? 'dark' : 'light';
  const next = (localStorage.getItem(THEME) ?? system) === 'dark' ? 'light' : 'dark';
  if (next === system) localStorage.removeItem(THEME);
  else localStorage.setItem(THEME, next);
  show();
}

show();
addEventListener('storage', show);
