import fc from "fast-check";

// Seeded, so that a failure is reproducible. SEED and RUNS make it a fuzzer.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20270102), numRuns: Number(process.env.RUNS ?? 150) });
