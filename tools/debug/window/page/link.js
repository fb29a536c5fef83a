// The way to the debugger. Addresses are relative, so they keep the page's token.
/** @import {Answers, Command} from './types' */
import {byId} from './dom.js';

/** @param {object} request */
async function send(request) {
  const response = await fetch('ask', {
    method: 'POST',
    headers: {'Content-Type': 'application/json'},
    body: JSON.stringify(request)
  });
  if (response.status === 413) throw new Error('The request is too large.');
  const reply = await response.json();
  if (reply.error) throw new Error(reply.error);
  return reply.answer;
}

/**
 * @template {keyof Answers} What
 * @param {What} what
 * @param {object} details
 * @returns {Promise<Answers[What]>}
 */
export function ask(what, details = {}) {
  return send({what, ...details});
}

/** @param {unknown} problem */
export function messageOf(problem) {
  return problem instanceof Error ? problem.message : String(problem);
}

/** @param {unknown} problem Or nothing, to clear the last. */
export function complain(problem = '') {
  byId('complaint').textContent = messageOf(problem);
}

let lastCommand = Promise.resolve(true);

/**
 * Commands arrive in the order in which they were given. Returns whether this one was carried out.
 * @param {Command} what
 * @param {object} details
 */
export function command(what, details) {
  lastCommand = lastCommand.then(async () => {
    complain();
    try {
      await send({what, ...details});
      return true;
    } catch (problem) {
      complain(problem);
      return false;
    }
  });
  return lastCommand;
}

/**
 * Refreshes after each change, and returns when the debugger has ended.
 * @param {() => Promise<void>} refresh
 */
export async function follow(refresh) {
  for (let seen = 0;;) {
    // A browser has few connections for one host, so pages out of sight hold none.
    while (document.hidden)
      await new Promise((wake) => addEventListener('visibilitychange', wake, {once: true}));
    const changes =
        await fetch(`changes?seen=${seen}`).then((response) => response.json()).catch(() => null);
    if (changes === null) return;
    if (changes === seen) continue;
    seen = changes;
    await refresh();
    document.body.dataset.changes = String(seen);
  }
}
