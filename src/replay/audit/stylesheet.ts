export const STYLESHEET = `
:root { color-scheme: light dark; --background: #f6f7f9; --card: #fff; --text: #1c2128; --muted: #59636e; --border: #dde1e6;
  --link: #0a5bc4; --skipped: #cf3340; --failed: #c26a00; --late: #7c52d1; --decrease: #1a7442; }
@media (prefers-color-scheme: dark) { :root { --background: #0e1116; --card: #171b22; --text: #e6eaf0; --muted: #98a2af;
  --border: #2c333d; --link: #6cb0ff; --skipped: #ff7078; --failed: #f0a23a; --late: #b393ff; --decrease: #5fd08f; } }
* { box-sizing: border-box; }
body { margin: 0 auto; max-width: 1120px; padding: 28px 20px 48px; background: var(--background); color: var(--text);
  font: 15px/1.5 system-ui, -apple-system, "Segoe UI", Inter, sans-serif; overflow-wrap: anywhere; }
header { display: flex; flex-wrap: wrap; gap: 0 16px; align-items: baseline; justify-content: space-between; }
h1 { font-size: 20px; margin: 0; } h2 { font-size: 17px; margin: 0; } p { margin: 2px 0 12px; }
section { background: var(--card); border: 1px solid var(--border); border-radius: 10px; padding: 20px 24px; margin-top: 16px; }
a { color: var(--link); } code { font: 13px ui-monospace, SFMono-Regular, Menlo, monospace; }
.muted, small, th, dt { color: var(--muted); } small { display: block; font-size: 12.5px; font-weight: 400; }
.overview { display: flex; flex-wrap: wrap; gap: 12px 40px; justify-content: space-between; align-items: start; }
.rate { font-size: 48px; font-weight: 700; line-height: 1.1; letter-spacing: -.02em; margin-right: 8px; }
dl { display: flex; flex-wrap: wrap; gap: 8px 32px; margin: 8px 0; } dt { font-size: 13px; } dd { margin: 0; font-size: 24px; font-weight: 600; }
.decrease { color: var(--decrease); } .increase, .skipped { color: var(--skipped); } .failed { color: var(--failed); } .late { color: var(--late); }
.neutral { color: var(--muted); } ul { margin: 0 0 12px; padding-left: 18px; font-size: 14px; }
.scroll { overflow-x: auto; } svg { display: block; width: 100%; overflow: visible; } svg text { fill: var(--muted); font-size: 12px; }
.grid { stroke: var(--border); } .band { fill: var(--link); opacity: .13; } circle { fill: var(--card); stroke: var(--link); stroke-width: 2; }
.band.single { stroke: var(--link); stroke-width: 10; }
.trend { fill: none; stroke: var(--link); stroke-width: 2.5; stroke-linejoin: round; }
table { width: 100%; border-collapse: collapse; font-variant-numeric: tabular-nums; overflow-wrap: normal; }
th { font-size: 13px; font-weight: 500; white-space: nowrap; } td { border-top: 1px solid var(--border); vertical-align: top; }
th, td { padding: 7px 0 7px 16px; text-align: right; } th:first-child, td:first-child { padding-left: 0; text-align: left; }
td:first-child { font-weight: 500; min-width: 11em; overflow-wrap: anywhere; }
td:not(:first-child) small { min-width: 3.6em; } ul:empty { display: none; }
.bar { display: flex; height: 10px; min-width: 120px; margin-top: 6px; gap: 1px; }
.bar i { min-width: 2px; border-radius: 2px; background: currentColor; } th:nth-child(2):not(:last-child) { text-align: left; }
details { border-top: 1px solid var(--border); } summary { cursor: pointer; padding: 8px 0; font-weight: 500; }
.run { display: grid; grid-template-columns: 220px 1fr; gap: 2px 20px; padding: 8px 0 8px 16px; border-top: 1px dashed var(--border); }
.run p { margin: 0 0 4px; font-size: 14px; } .run code { color: var(--skipped); font-weight: 600; } .run .warning { color: var(--failed); }
@media (max-width: 640px) { body { padding: 16px 8px; } section { padding: 16px; } .run { grid-template-columns: 1fr; padding-left: 0; }
  th, td { padding-left: 10px; } td { white-space: nowrap; } td:first-child { white-space: normal; min-width: 8em; } dl { gap: 8px 18px; }
  table:has(.bar) tr > :nth-child(2) { display: none; } svg text { font-size: 24px; } .chart { padding: 0 16px; } }
`;
