// Prints "N passed, N failed" from files of vitest's JSON results. Fails if a test failed, or none passed.
import { readFileSync } from 'node:fs';

const counts = { passed: 0, failed: 0, skipped: 0 };
// A file that fails in its set-up has no failed test to be counted by.
const isBroken = ({ status, assertionResults }) =>
  status === 'failed' && !assertionResults.some((test) => test.status === 'failed');

for (const path of process.argv.slice(2)) {
  try {
    const { numPassedTests, numFailedTests, numPendingTests, testResults } = JSON.parse(readFileSync(path, 'utf8'));
    counts.passed += numPassedTests;
    counts.failed += numFailedTests + testResults.filter(isBroken).length;
    counts.skipped += numPendingTests;
  } catch (error) {
    console.error(`A run left no results in ${path}, which counts as one failure: ${error.message}`);
    counts.failed++;
  }
}

const { passed, failed, skipped } = counts;
console.log(`${passed} passed, ${failed} failed${skipped > 0 ? `, ${skipped} skipped` : ''}`);
if (failed > 0 || passed === 0) process.exitCode = 1;
