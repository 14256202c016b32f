// The hub quotes other people's words as Go string literals, for terminals and models. This shows them as
// they were written. Characters that cannot be seen stay escaped.

import { h } from './dom.js';

const QUOTATION = /"((?:[^"\\]|\\.)*)(?:"|\\?…?$)/; // the end of a long one may have been cut off
const ESCAPES = { n: '\n', t: '\t', '"': '"', '\\': '\\', x5b: '[', x3c: '<' };

const unescaped = (quoted) => quoted.replace(/\\(x5b|x3c|.)/g, (escape, name) => ESCAPES[name] ?? escape);

const mapQuotations = (sentence, f) => sentence.split(QUOTATION).map((part, i) => (i % 2 ? f(unescaped(part)) : part));

// hubText describes one of the hub's sentences. Each quotation is an element, so that quoted words
// cannot pass for the hub's own.
export const hubText = (sentence) => mapQuotations(sentence, (words) => h('q', null, words));

// plainHubText is the same as a string, for a tooltip or a filter.
export const plainHubText = (sentence) => mapQuotations(sentence, (words) => `“${words}”`).join('');
