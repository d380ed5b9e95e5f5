import { loadEntry } from "../code-cache.ts";
import { canSkipGuard } from "../guard-filter.ts";
import type { Host } from "../host.ts";
import { EXIT } from "../host.ts";
import { createProcessHost } from "../process-host.ts";
import { hasHelpOption, listOptionValues, selectEntry } from "../select-entry.ts";

const args = process.argv.slice(2);
const processHost = createProcessHost();

if (args[0] === "guard" && !hasHelpOption(args)) {
  const payload = processHost.readStdin();
  const policy = listOptionValues(args, "--policy").at(-1);
  if (payload.state === "present" && canSkipGuard(payload.value, policy)) process.exit(EXIT.ok);
  runEntry({ ...processHost, readStdin: () => payload });
} else {
  runEntry(processHost);
}

function runEntry(host: Host): void {
  const { run } = loadEntry(selectEntry(args), listOptionValues(args, "--armed").at(-1));
  // All output is written synchronously, so the process can exit without draining the event loop.
  void run(args, host).then((exitCode) => process.exit(exitCode));
}
