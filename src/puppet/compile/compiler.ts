import scripts from 'embed-folder:./ruby';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import * as z from 'zod/mini';
import type { NodeDescription } from '../../contract/node.js';
import { type Ask, ask as listAsk } from '../../node-list/exports/entry.js';
import type { OpenSecret } from '../../node-list/keyring.js';
import type { SecretRequest } from '../../node-list/refusal.js';
import { ignore } from '../../system/best-effort.js';
import type { Io } from '../../system/events.js';
import { Failure } from '../../system/failure.js';
import { which } from '../../system/process/environment.js';
import { type Child, drain, start } from '../../system/process/process.js';
import { parseJson } from '../../system/text/json.js';
import { lastLines } from '../../system/text/text.js';
import { type Install, puppetEnvironment } from '../install.js';
import { type LayoutOptions, layoutArgs, type PublishedRelease } from '../layout.js';
import { type ListLink, NO_LIST } from '../list-link.js';
import { asInRepository } from '../repository-paths.js';
import type { Puppet } from '../setup.js';
import { secretRequest, withSockets } from '../socket.js';
import { unsupportedPuppet, type Workspace, withWorkspace } from '../workspace.js';

/** The longest that one node may take. */
const SECONDS = 600;

interface CompileJob {
  install: Install;
  /** For a compile that is to see this machine's puppet.conf as a run does. */
  puppet?: Puppet;
  code: PublishedRelease;
  layout: LayoutOptions;
  /** A private folder, which is made and removed. */
  workspace: string;
  /** More settings for Puppet, as on its command line. */
  args: readonly string[];
  /** Whether eyaml's secrets become placeholders, so that no key is needed. */
  placeholders: boolean;
  /** Without it, the node list's secrets become placeholders too. */
  openSecret?: OpenSecret;
  list?: ListLink;
  /** Whether there are many questions to come, so that it pays to keep what they load. */
  warm: boolean;
}

/** What, other than the code, can leave a node without a catalog. See ruby/cause.rb. */
const causes = z.enum([
  'module',
  'library',
  'file',
  'facts',
  'classifier',
  'system',
  'crash',
  'timeout',
  'placeholder',
]);
export type Cause = z.infer<typeof causes>;

/** Paths in it are as the repository has them. */
export type Reply<T> = ({ answer: T; error?: undefined } | { answer?: undefined; error: string }) & {
  warnings: string[];
  /** Nothing of a reply may be shown before these are masked. */
  secrets: Secret[];
  /** The node list's secrets that became placeholders, and why one was not opened if that was tried. */
  unopened?: SecretRequest[];
  refusal?: Failure;
  /** With an error that is not plainly the code's. */
  cause?: Cause | null;
  /** The legacy facts that the code read, and the node does not have. */
  lackedFacts?: string[];
  /** Its collectors and queries, as far as the compile came. */
  asks?: Ask[];
};

/** A value that was Sensitive or decrypted, and what gives it away once it is quoted. See ../ruby/secrets.rb. */
const secret = z.object({ text: z.string(), traces: z.array(z.string()) });
export type Secret = z.infer<typeof secret>;

/** One Ruby with one release loaded. It applies nothing. */
export interface Compiler {
  /**
   * `question` is a name in the Ruby's QUESTIONS. Several can be open at once.
   * With `vardir` among the arguments, functions keep their files in that folder, and `$settings` has root's folders.
   */
  ask<T>(question: string, node: NodeDescription, answer: z.ZodMiniType<T>, args?: object): Promise<Reply<T>>;
}

function replyOf<T>(json: string, answer: z.ZodMiniType<T>): Reply<T> {
  const texts = z._default(z.array(z.string()), () => []);
  const secrets = z._default(z.array(secret), () => []);
  const shared = {
    warnings: texts,
    secrets,
    cause: z.nullish(causes),
    lackedFacts: texts,
    asks: z.optional(z.array(listAsk)),
    unopened: z.optional(z.array(secretRequest)),
  };
  const reply = parseJson(json, z.union([z.object({ error: z.string(), ...shared }), z.object({ answer, ...shared })]));
  if (reply) return reply as Reply<T>;
  throw new Failure('compile', 'Puppet gave an answer that papply cannot read.', {
    hint: 'Check that Puppet is version 7 or newer, or OpenVox.',
  });
}

/** Rejects once the Ruby has ended, with what it printed. */
async function rejectOnExit({ process: ruby, exited }: Child, io: Io): Promise<never> {
  let stderr = '';
  ruby.stderr?.setEncoding('utf8').on('data', (text: string) => {
    stderr = (stderr + text).slice(-4000);
    io.emit('debug', text.trimEnd());
  });
  const code = await exited;
  await drain(ruby.stderr);
  io.signal.throwIfAborted();
  const reason = lastLines(stderr) || `Ruby exited with code ${code}.`;
  throw new Failure('compile', `Puppet could not start to compile: ${reason}`, {
    hint: 'Check that "puppet --version" works, and any arguments after "--".',
  });
}

function connect(child: Child, tidy: (json: string) => string, io: Io): Compiler {
  const { stdin, stdout } = child.process;
  const waiting = new Map<number, { resolve(json: string): void; reject(error: unknown): void }>();
  let end: unknown;
  rejectOnExit(child, io).catch((error: unknown) => {
    end = error;
    for (const { reject } of waiting.values()) reject(error);
  });
  stdin?.on('error', ignore);
  if (stdout) {
    createInterface({ input: stdout }).on('line', (line) => {
      waiting.get(Number.parseInt(line, 10))?.resolve(line.slice(line.indexOf(' ')));
    });
  }
  let count = 0;
  return {
    async ask(question, node, answer, args = {}) {
      const id = ++count;
      if (end) throw end;
      const json = await new Promise<string>((resolve, reject) => {
        waiting.set(id, { resolve, reject });
        stdin?.write(`${JSON.stringify({ id, question, node, arguments: args })}\n`);
      });
      waiting.delete(id);
      return replyOf(tidy(json), answer);
    },
  };
}

/** Writes the compiler's Ruby, and returns the arguments that start it. serve.rb loads whatever lies beside it. */
function putScripts({ dir, put }: Workspace, placeholders: boolean): string[] {
  const { 'eyaml.rb': eyaml = '', ...others } = scripts;
  for (const [name, text] of Object.entries(others)) put(`compile/${name}`, text);
  const noBytecodeFolder = '';
  const args = [join(dir, 'compile/serve.rb'), noBytecodeFolder];
  if (!placeholders) return args;
  // Puppet asks for each of these.
  const libraries = { encryptor: '', utils: '', options: '', 'parser/parser': eyaml };
  for (const [name, text] of Object.entries(libraries)) put(`eyaml/hiera/backend/eyaml/${name}.rb`, text);
  return ['-I', join(dir, 'eyaml'), ...args];
}

/** Calls `work` with a compiler. It needs no root and no lock, and writes only to its workspace. */
export function withCompiler<T>(job: CompileJob, io: Io, work: (compiler: Compiler) => Promise<T>): Promise<T> {
  const { install, code, layout, warm, openSecret, list = NO_LIST } = job;
  return withWorkspace(job.workspace, 'compile', async (workspace) => {
    // Whether a node needs a manifest depends on its classes, so the Ruby judges that.
    const { args, manifest, checkout } = layoutArgs(code, layout, true, job.puppet);
    // A script that names the version says nothing of the catalog, and may need the machine.
    const fixed = ['--config_version', '', '--no-storeconfigs', '--environment_timeout', 'unlimited'];
    workspace.put('checkout.json', JSON.stringify(checkout));
    const settings = {
      args: [...args, ...job.args, ...fixed],
      manifest,
      warm,
      opens: Boolean(openSecret),
      seconds: SECONDS,
    };
    workspace.put('node-list.json', JSON.stringify(list));
    workspace.put('job.json', JSON.stringify(settings));

    io.signal.throwIfAborted();
    // Behind a wrapper that papply does not know, such as rbenv's, Puppet is a gem of the Ruby on PATH.
    const ruby = install.ruby?.program ?? which('ruby') ?? 'ruby';
    const env = puppetEnvironment(install);
    const child = start(ruby, putScripts(workspace, job.placeholders), { env, stdio: ['pipe', 'pipe', 'pipe'] });
    io.signal.addEventListener('abort', child.stop);
    try {
      const inJson = (path: string): string => JSON.stringify(path).slice(1, -1);
      const { ask } = connect(child, asInRepository(code, layout, inJson), io);
      // That is no fault of the code, so it must not pass for a node's compile error.
      const throwIfUnsupported = (): void => {
        const unsupported = unsupportedPuppet(workspace);
        if (unsupported) throw unsupported;
      };
      const workWith = (refusal: () => Failure | undefined): Promise<T> =>
        work({
          ask: async (...question) => ({ ...(await ask(...question).finally(throwIfUnsupported)), refusal: refusal() }),
        });
      return await withSockets(workspace, { openSecret, list }, workWith);
    } finally {
      io.signal.removeEventListener('abort', child.stop);
      child.process.stdin?.end();
      await child.stop();
    }
  });
}
