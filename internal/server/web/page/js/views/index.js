// The views, in the order of their tabs.

import { h } from '../dom.js';
import { isolated } from '../errors.js';
import { rows } from '../state.js';
import { agentSheet, agentsPanel } from './agents.js';
import { boardPanel, waitingForYou } from './board.js';
import { chartPanel } from './chart.js';
import { conflictsView } from './conflicts.js';
import { advancePanel } from './decisions.js';
import { landingPanel } from './land.js';
import { needs, needsPanel } from './needs.js';
import { notesView } from './notes.js';
import { playbookView } from './pipeline.js';
import { openTasks, tasksView } from './tasks.js';
import { latestPanel, timelineView } from './timeline.js';

const overview = () =>
  h(
    'div.split',
    null,
    h(
      'div.stack',
      null,
      isolated('Work', boardPanel),
      isolated('Landing', landingPanel),
      isolated('Needs you', needsPanel),
      isolated('Gates', advancePanel),
      isolated('Agents', agentsPanel),
    ),
    h('div.stack', null, isolated('Last 24 hours', chartPanel), isolated('Latest', latestPanel)),
    isolated('Agent', agentSheet),
  );

export const views = [
  { path: '', title: 'Overview', draw: overview, badge: () => needs().length + waitingForYou() },
  { path: 'conflicts', title: 'Conflicts', draw: conflictsView, badge: () => rows('conflict').length },
  { path: 'timeline', title: 'Timeline', draw: timelineView },
  { path: 'notes', title: 'Notes', draw: notesView },
  { path: 'tasks', title: 'Tasks', draw: tasksView, badge: () => openTasks().length },
  { path: 'playbook', title: 'Playbook', draw: playbookView },
];
