import { messageOf, usage } from './failure.js';

/** Parses JSON that a user gave. If it is none, the refusal has `name`, the line where that is known, and `hint`. */
export function parseGivenJson(text: string, name: string, hint: string): unknown {
  try {
    return JSON.parse(text);
  } catch (error) {
    const said = messageOf(error).replace(/\s+/g, ' ');
    const position = / at position (\d+)/.exec(said)?.[1];
    const line = position ? `, line ${text.slice(0, Number(position)).split('\n').length}` : '';
    const problem = said.replace(/( in JSON)? at position \d.*| is not valid JSON$/, '');
    throw usage(`${name}${line}: this is not JSON: ${problem}.`, hint);
  }
}
