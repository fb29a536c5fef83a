// Sends the window's own server requests that its page would not.
import assert from 'node:assert/strict';
import {once} from 'node:events';
import {readdirSync, readFileSync, readlinkSync} from 'node:fs';
import {request} from 'node:http';
import {connect} from 'node:net';
import {text} from 'node:stream/consumers';
import {after, before, describe, it} from 'node:test';
import {fileURLToPath} from 'node:url';

import {Debugger, eventually} from './debugger.js';

const kView = {
  shown: ['block'],
  sort: null,
  descending: false,
  group: null,
  onlyFlagged: false,
  collapsed: false,
  toggled: []
};

describe('the server', () => {
  const session = new Debugger(['--window', process.env.TESTBENCH]);
  let url;
  before(async () => url = new URL(await session.address()));
  after(() => session.kill());

  async function send(path, headers = {}, body = undefined) {
    const options = {method: body === undefined ? 'GET' : 'POST', path, headers, agent: false};
    const [response] = await once(request(url, options).end(body), 'response');
    return {status: response.statusCode, headers: response.headers, body: await text(response)};
  }

  async function ask(json) {
    const body = typeof json === 'string' ? json : JSON.stringify(json);
    return JSON.parse((await send(`${url.pathname}ask`, {}, body)).body);
  }

  /** The columns of /proc/net/tcp for its sockets. */
  function sockets() {
    const port = `:${Number(url.port).toString(16).toUpperCase().padStart(4, '0')}`;
    const lines = readFileSync('/proc/net/tcp', 'utf8').trim().split('\n');
    return lines.map((line) => line.trim().split(/\s+/)).filter((words) => words[1].endsWith(port));
  }

  it('listens on the loopback interface only', () => {
    const listening = sockets().filter((words) => words[3] === '0A');
    assert.deepEqual(listening.map((words) => words[1].split(':')[0]), ['0100007F']);
  });

  it('needs the token, its own Host and its own Origin for everything', async () => {
    const token = url.pathname;
    assert.match(token, /^\/[0-9a-f]{32}\/$/);
    const wrongToken = token.replace(/.\/$/, (end) => end === '0/' ? '1/' : '0/');
    for (const [name, body] of [[''], ['main.js'], ['changes'], ['ask', '{"what": "state"}']]) {
      const statusFor = async (start, headers) => (await send(start + name, headers, body)).status;
      assert.equal(await statusFor(token, {Origin: url.origin}), 200);
      assert.equal(await statusFor(token, {Host: `localhost:${url.port}`}), 200);
      for (const start of ['/', wrongToken, `${token.slice(0, -2)}/`])
        assert.equal(await statusFor(start, {}), 403, start);
      for (const Host of [`elsewhere.invalid:${url.port}`, '127.0.0.1', `${url.host}0`])
        assert.equal(await statusFor(token, {Host}), 403, Host);
      for (const Origin
               of ['http://elsewhere.invalid', 'null', 'http://127.0.0.1', `${url.origin}0`])
        assert.equal(await statusFor(token, {Origin}), 403, Origin);
    }
  });

  it('lets the page load nothing from elsewhere', async () => {
    const policy = (await send(url.pathname)).headers['content-security-policy'];
    assert.match(policy, /^default-src 'none'; script-src 'self';.*frame-ancestors 'none'/);
    assert.doesNotMatch(policy, /unsafe|\*/);
  });

  it('refuses a port that is taken, and has a new token each time', async (test) => {
    const other = new Debugger([process.env.TESTBENCH]);
    test.after(() => other.kill());
    await other.type(
        `cuda window ${url.port}`, /cannot listen on port \d+: Address already in use/);
    await other.type('cuda window');
    assert.notEqual(new URL(await other.address()).pathname, url.pathname);
  });

  it('leaves its sockets to no other process', async () => {
    const idle = connect(Number(url.port), url.hostname);
    await once(idle, 'connect');
    assert.equal((await ask({what: 'state'})).answer.state, 'not started');
    await session.type('break saxpy\nrun', /Breakpoint 1,/);
    const own = sockets().map((words) => `socket:[${words[9]}]`);
    const childrenOf = (pid) => readFileSync(`/proc/${pid}/task/${pid}/children`, 'utf8')
                                    .split(' ')
                                    .filter(Boolean)
                                    .flatMap((child) => [child, ...childrenOf(child)]);
    const children = childrenOf(session.process.pid);
    assert.notDeepEqual(children, []);
    for (const child of children) {
      for (const descriptor of readdirSync(`/proc/${child}/fd`))
        assert.ok(!own.includes(readlinkSync(`/proc/${child}/fd/${descriptor}`)), descriptor);
    }
    idle.destroy();
  });

  it('answers bad requests with an error, and goes on', async () => {
    const {layout, size} = (await ask({what: 'lines', view: kView, first: 0, count: 1})).answer;
    const freeze = {what: 'freeze', on: true, view: kView, layout};
    for (const [json, error] of [
             ['{', /malformed/],
             ['[]', /malformed/],
             ['['.repeat(100), /nested too deeply/],
             [{what: 'dance'}, /is no request/],
             [
               {what: 'lines', view: {...kView, sort: 'age'}, first: 0, count: 1},
               /"age" is none of/
             ],
             [{what: 'lines', view: kView, first: -1, count: 1}, /-1 is not a whole number/],
             [{what: 'lines', view: kView, first: 0, count: 1e9}, /from 0 to 1000/],
             [{...freeze, spans: [[0, size + 1]]}, /not a whole number/],
             [{...freeze, spans: [[1, 0]]}, /No row is selected/],
             [{...freeze, spans: [[0, 1]], layout: '1'}, /Nothing was done/],
             [{what: 'go', kernel: 9, block: '0', thread: '0'}, /Kernel 9 is not running/],
             [{what: 'frame', frame: 1}, /from 0 to 0/],
             [{what: 'control', control: 'shell'}, /none of run/],
             [{what: 'control', control: 'run'}, /already been started/],
             [{what: 'source', file: fileURLToPath(import.meta.url)}, /has not stopped in/],
    ]) {
      assert.match((await ask(json)).error, error);
    }
    assert.equal((await send(`${url.pathname}absent.js`)).status, 404);
    assert.equal((await send(`${url.pathname}ask`, {}, ' '.repeat(1.1e6))).status, 413);
    await session.type('delete\ncontinue', /PASS/);
    await eventually(async () => assert.equal((await ask({what: 'state'})).answer.state, 'exited'));
  });

  it('lets the debugger end while a request is unfinished', async () => {
    const stalled = connect(Number(url.port), url.hostname).on('error', () => {});
    stalled.write('GET / HTTP/1.1\r\n');
    const trickle = setInterval(() => stalled.write('More: soon\r\n'), 100);
    await ask({what: 'state'});
    session.process.stdin.end();
    assert.deepEqual(await session.ended, [0, null]);
    clearInterval(trickle);
    stalled.destroy();
  });
});
