const { existsSync, readFileSync } = require("node:fs");

// On Linux, maxRSS starts from the parent's peak; VmHWM does not.
process.on("exit", () => {
  const status = existsSync("/proc/self/status") ? readFileSync("/proc/self/status", "utf8") : "";
  console.error(`peak ${/VmHWM:\s*(\d+)/.exec(status)?.[1] ?? process.resourceUsage().maxRSS}`);
});
