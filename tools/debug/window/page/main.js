// The run controls, and the refresh of every pane after a change.
/** @import {State} from './types' */
import './splitters.js';

import {updateBreakpoints} from './breakpoints.js';
import {byId, control, dispatch} from './dom.js';
import {ask, command, complain, follow} from './link.js';
import {updateSource} from './source.js';
import {updateStack} from './stack.js';
import {updateSwitcher} from './switcher.js';
import {table} from './threads.js';
import {updateVariables} from './variables.js';

/** @type {Record<string, State['state'][]>} When each control works. */
const kControls = {
  run: ['not started', 'exited'],
  continue: ['stopped'],
  interrupt: ['running'],
  next: ['stopped'],
  step: ['stopped'],
  finish: ['stopped'],
};

/**
 * @param {string} state
 * @param {string} text
 */
function showState(state, text) {
  document.body.dataset.state = state;
  byId('state').textContent = state;
  byId('reason').textContent = byId('reason').title = text;
  for (const [name, states] of Object.entries(kControls))
    control(name).disabled = !states.some((other) => other === state);
}

async function refresh() {
  try {
    const state = await ask('state');
    showState(state.state, state.text);
    updateSwitcher(state);
    updateStack(state);
    updateBreakpoints(state);
    await Promise.all([table.update(state), updateSource(state), updateVariables(state)]);
  } catch (problem) {
    complain(problem);
  }
}

for (const name of Object.keys(kControls))
  byId(name).addEventListener('click', () => command('control', {control: name}));
addEventListener('keydown', (event) => dispatch(event, {
                              F5: () => byId(control('run').disabled ? 'continue' : 'run').click(),
                              F6: () => byId('interrupt').click(),
                              F10: () => byId('next').click(),
                              F11: () => byId('step').click(),
                              'Shift+F11': () => byId('finish').click(),
                            }));

await follow(refresh);
showState('closed', 'The debugger has ended.');
