"""Run every benchmark, one after another, each in a process of its own and with these options."""

import subprocess
import sys

from _shared import scripts

if __name__ == "__main__":
    failed = []
    for script in scripts():
        print(f"\n## {script.stem}\n", flush=True)
        if subprocess.run([sys.executable, script, *sys.argv[1:]], check=False).returncode:
            failed.append(script.name)
    if failed:
        sys.exit(f"No result: {', '.join(failed)}. docs/benchmarks.md says what each one needs.")
