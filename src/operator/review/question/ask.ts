import { join } from 'node:path';
import * as z from 'zod/mini';
import { linkEnvironment } from '../../../agent/environment-link.js';
import type { Release } from '../../../code/source/source.js';
import { folderState, publicFacts } from '../../../contract/folder.js';
import { option } from '../../../puppet/agent-args.js';
import { type Reply, withCompiler } from '../../../puppet/compile/compiler.js';
import { NO_EYAML, unwrapError } from '../../../puppet/compile-failure.js';
import type { Io } from '../../../system/events.js';
import { Failure } from '../../../system/failure.js';
import { shortCommit } from '../../../system/text/text.js';
import { maskFor } from '../mask.js';
import { legacyFactsNote } from '../saved-facts/legacy.js';
import type { CodeOptions } from './code.js';
import { type QuestionContext, type QuestionOptions, withContext } from './context.js';

/** What of puppet.conf's [agent] a manifest can see. */
const AGENT_SETTINGS = ['server', 'server_list', 'ssldir'];

interface Question<T> {
  name: string;
  arguments: object;
  answer: z.ZodMiniType<T>;
  /** For an answer that can be given although the compile ended early: why it did. */
  failureIn?(answer: T): string | null;
}

/** Which machine and code an answer is about. */
export interface AnswerScope extends ReturnType<typeof publicFacts> {
  node: string;
  environment: string;
}

function codeText(release: Release): string {
  const { branch, commit, folder } = release;
  return folder
    ? `the folder ${folder.path}${folderState(publicFacts(release))}`
    : `${branch} at ${shortCommit(commit)}`;
}

/** Returns a function that puts the question, with the secrets themselves or with placeholders. */
function compilerFor<T>(
  question: Question<T>,
  { puppet, release, node, openSecret, list, scratch }: QuestionContext,
  options: QuestionOptions,
  io: Io,
): (placeholders: boolean) => Promise<Reply<T>> {
  const { layout, reveal } = options;
  const code = linkEnvironment(release, layout, join(scratch, 'links'));
  const settings = AGENT_SETTINGS.flatMap((name) => option(name, puppet.conf.agent?.[name]));
  const args = [...puppet.dirArgs, ...settings, ...options.puppet.puppetArgs];
  const job = { install: puppet.install, puppet, code, layout, args, workspace: join(scratch, 'compile'), warm: false };
  // Another machine's values have no place in this one's vardir.
  const vardir = options.facts && join(scratch, 'vardir');
  return (placeholders) => {
    io.emit('step', `Compiling for ${node.certname}`);
    return withCompiler(
      { ...job, list, placeholders, openSecret: placeholders ? undefined : openSecret },
      io,
      (compiler) => compiler.ask(question.name, node, question.answer, { ...question.arguments, reveal, vardir }),
    );
  };
}

async function answerAbout<T>(
  question: Question<T>,
  context: QuestionContext,
  options: QuestionOptions,
  io: Io,
): Promise<T> {
  const { node } = context;
  const compile = compilerFor(question, context, options, io);
  const failureOf = ({ answer, error }: Reply<T>): string => error ?? question.failureIn?.(answer) ?? '';
  let reply = await compile(false);
  if (NO_EYAML.test(failureOf(reply))) {
    io.emit('debug', failureOf(reply));
    const hint = options.facts ? '' : ' A run would fail: "papply doctor" says why.';
    io.emit('warning', `eyaml cannot decrypt here, so each secret is a placeholder.${hint}`);
    reply = await compile(true);
  } else if (reply.unopened?.length) {
    io.emit('warning', `Only ${node.certname} can decrypt its secrets, so each is a placeholder.`);
  }
  if (reply.refusal && reply.error !== undefined) throw reply.refusal;
  const mask = maskFor(options.reveal ? [] : reply.secrets);
  for (const warning of reply.warnings) io.emit(options.puppet.verbose ? 'warning' : 'debug', mask(warning));
  const failure = unwrapError(mask(failureOf(reply)));
  const lacking = options.facts && legacyFactsNote(reply);
  if (lacking) io.emit('warning', lacking);
  if (reply.error !== undefined) throw new Failure('compile', `Puppet cannot answer for ${node.certname}: ${failure}`);
  if (failure) {
    const warning = "The catalog does not compile, so this is Hiera's answer up to the error.";
    io.emit('warning', `${warning}\n${failure}`);
  }
  return reply.answer;
}

/** Puts one question to the compiler. Where eyaml has no key, it is put again with placeholders for the secrets. */
export function ask<T>(
  question: Question<T>,
  options: QuestionOptions,
  io: Io,
): Promise<{ about: AnswerScope; answer: T }> {
  return withContext(options, io, async (context) => {
    const answer = await answerAbout(question, context, options, io);
    const { node, release } = context;
    const about = { node: node.certname, environment: release.environment, ...publicFacts(release) };
    io.emit('done', `Compiled ${codeText(release)} for ${about.node}`);
    return { about, answer };
  });
}

/** Why the code that a run would fetch does not compile for this machine, if it does not. It throws the node list's refusal. */
export function compileError(given: CodeOptions, io: Io): Promise<string | undefined> {
  const options = { ...given, fetch: true, overrides: { fact: {} }, reveal: false };
  return withContext(options, io, async (context) => {
    const question = { name: 'catalog', arguments: { checkout: context.release.dir }, answer: z.unknown() };
    const { error, secrets, refusal } = await compilerFor(question, context, options, io)(false);
    if (refusal) throw refusal;
    return error && unwrapError(maskFor(secrets)(error));
  });
}
