import { setFlagsFromString } from 'node:v8';

/** The bytes of bytecode above which V8 leaves a function as it is. */
const LARGEST = { whileReading: 8000, usual: 60 * 1024 };

const optimiseUpTo = (bytes: number): void => setFlagsFromString(`--max-optimized-bytecode-size=${bytes}`);

/**
 * The schema of a check-in compiles to one huge function. On Node 20, optimising that takes a quarter of the CPU time of
 * reading a large store, and never wins it back.
 */
export async function withHugeFunctionsUnoptimised<T>(work: () => Promise<T>): Promise<T> {
  optimiseUpTo(LARGEST.whileReading);
  try {
    return await work();
  } finally {
    optimiseUpTo(LARGEST.usual);
  }
}
