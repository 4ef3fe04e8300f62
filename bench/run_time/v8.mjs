// @ts-check
// Runs the WASI command that the first argument names on V8.
import fs from "node:fs/promises";
import { argv } from "node:process";
import { WASI } from "node:wasi";

const host = new WASI({ version: "preview1", args: argv.slice(2), returnOnExit: false });
const imports = { wasi_snapshot_preview1: host.wasiImport };
const { instance } = await WebAssembly.instantiate(await fs.readFile(argv[2]), imports);
host.start(instance);
