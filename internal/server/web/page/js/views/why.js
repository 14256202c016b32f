// Why an alert fired, and what came of it.

import { use } from '../api.js';
import { h } from '../dom.js';
import { clock, date } from '../format.js';
import { code, facts, panel, pending, tag } from '../parts.js';
import { hubText } from '../quotes.js';

const verdicts = {
  acted_on: ['acted on', 'cleared'],
  ignored: ['ignored', 'overlap'],
  unclear: ['unclear', 'unclear'],
};

export function whyPanel(id) {
  const answer = use('why', { seq: id }, { every: 2000 });
  const x = answer.data;
  if (!x) return panel('Why', { class: 'sticky picked' }, pending(answer));
  const { rule, model, score = 0, threshold, strictness, facts: evidence } = x.reason;
  const outcome = verdicts[x.verdict] ?? [x.stage, x.stage];
  return panel(
    'Why',
    { class: 'sticky picked', aside: h('div.aside', null, tag(x.kind), tag(...outcome)) },
    facts(
      ['To', [h('b', null, x.to), ' ', h('span.quiet', null, `${date(x.raised)} · alert ${x.id}`)]],
      x.text
        ? [x.delivered ? 'Said' : 'To say', h('p.text.said', null, hubText(x.text))]
        : [x.delivered ? 'Said' : 'Not said', x.unsaid],
      [
        'Rule',
        [
          code(rule),
          model && `, decided by ${model}`,
          threshold > 0 && `: scored ${score.toFixed(2)} against ${threshold.toFixed(2)}`,
          strictness > 0 && ', a bar raised because the team has been ignoring such alerts',
        ],
      ],
      [
        'Evidence',
        evidence?.length > 0 &&
          h(
            'ul.evidence',
            null,
            evidence.map((fact) => h('li', null, hubText(fact))),
          ),
      ],
      [
        'Delivered',
        x.delivered ? clock(x.delivered) : x.stage === 'waiting' && `not yet: it waits for ${x.to}’s next step`,
      ],
      [
        'Verdict',
        x.verdicts
          ? h('ul.evidence', null, x.verdicts.map(verdict))
          : x.stage === 'delivered' && 'none yet: the agent still has time to act',
      ],
    ),
  );

  function verdict(v) {
    return h(
      'li',
      null,
      tag(...verdicts[v.verdict]),
      ' ',
      v.model ? `${v.model} judged: ` : `${x.to} `,
      hubText(v.grounds),
      ' ',
      h('time', null, clock(v.at)),
    );
  }
}
