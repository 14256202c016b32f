// What the person has settled in the playbook and can take back, and their latest attempt to advance a product.

import { button } from '../actions.js';
import { h } from '../dom.js';
import { jobPanel } from './job.js';
import { playbook } from './playbook.js';

// playbookDecisions lists them as cards.
export function playbookDecisions() {
  const decisions = playbook().data?.board?.decisions ?? [];
  return decisions.map(({ rejection, answered, version }) => {
    const card = rejection ? rejectionCard(rejection) : answerCard(answered);
    const undo = () => button('Take back', card.key, 'playbook/act', { verb: card.verb, id: card.id, version });
    return { ...card, settled: true, controls: () => h('div.answer', null, undo()) };
  });
}

const rejectionCard = ({ product, phase, sent_to: sentTo, note }) => ({
  key: `rejection ${product}`,
  verb: 'withdraw-rejection',
  id: product,
  kind: 'rejected',
  title: ['You rejected ', h('b', null, product), ` in ${phase}`, sentTo && sentTo !== phase && `, back to ${sentTo}`],
  outcome: note,
});

const answerCard = ({ id, from, question, note, status }) => ({
  key: `answer ${id}`,
  verb: 'withdraw-answer',
  id,
  kind: 'answered',
  title: ['You answered ', h('b', null, from), status === 'closed' ? ', who has read it' : ', who has yet to read it'],
  text: question,
  outcome: note,
});

export function advancePanel() {
  const advance = playbook().data?.advance;
  if (!advance) return null;
  const stop = button('Stop', 'stop advance', 'playbook/act', { verb: 'stop-advance', started: advance.started });
  return jobPanel(`Gates of ${advance.product}`, advance, { kind: 'advance', refused: 'not passed', stop });
}
