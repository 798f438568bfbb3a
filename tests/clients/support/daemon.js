// Runs the daemon that $FITD names, on a free port and a temporary folder.

import { spawn } from "node:child_process";
import { once } from "node:events";
import { readFileSync } from "node:fs";
import { mkdtemp, rm, writeFile } from "node:fs/promises";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { createInterface } from "node:readline";

const program = process.env.FITD ?? "build/fitd";

// The text of a sample that was built with the daemon.
export function sample(name) {
  return readFileSync(join(dirname(program), "samples", `${name}.csv`), "utf8").trimEnd();
}

// `tokens` is the text of a token file, whose admin token `call` sends.
export async function startDaemon({ flags = [], tokens } = {}) {
  const folder = await mkdtemp(join(tmpdir(), "fitd-clients-"));
  const args = ["--listen", "127.0.0.1:0", "--data-dir", join(folder, "data"), ...flags];
  if (tokens) {
    await writeFile(join(folder, "tokens"), tokens, { mode: 0o600 });
    args.push("--token-file", join(folder, "tokens"));
  }
  const child = spawn(program, args, {
    stdio: ["ignore", "ignore", "pipe"],
  });
  const exited = once(child, "close");
  const url = await new Promise((resolve, reject) => {
    const log = [];
    createInterface({ input: child.stderr }).on("line", (line) => {
      log.push(line);
      const found = /http:\/\/\S+/.exec(line);
      if (found) resolve(found[0]);
    });
    exited.then(() => reject(new Error(`fitd did not start:\n${log.join("\n")}`)), reject);
  });

  const admin = /^admin (\S+)/m.exec(tokens ?? "")?.[1];
  const headers = admin ? { Authorization: `Bearer ${admin}` } : {};
  return {
    url,
    // A string is sent as it is, and any other body as JSON.
    async call(method, path, body) {
      const text = typeof body === "object" ? JSON.stringify(body) : body;
      const reply = await fetch(url + path, { method, headers, body: text && Buffer.from(text) });
      if (!reply.ok) throw new Error(`${method} ${path}: ${await reply.text()}`);
      return reply.status === 204 ? null : reply.json();
    },
    async stop() {
      child.kill();
      await exited;
      await rm(folder, { recursive: true, force: true });
    },
  };
}
