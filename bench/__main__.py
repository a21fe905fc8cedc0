"""Run the benchmarks of some topics, or of all: python -m bench [TOPIC ...]"""

import argparse
import subprocess
import sys

TOPICS = (
    "learn",
    "sweep",
    "plan",
    "compose",
    "files",
    "simulators",
    "search",
    "gradient",
    "go",
    "surface",
)


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m bench", description=__doc__)
    parser.add_argument("topics", nargs="*", metavar="TOPIC", help=", ".join(TOPICS))
    topics = parser.parse_args().topics or TOPICS
    if unknown := [topic for topic in topics if topic not in TOPICS]:
        parser.error(f"there is no topic {unknown[0]!r}; choose from {', '.join(TOPICS)}")
    failed = []
    for topic in topics:
        print(f"\n## {topic}", flush=True)
        # A process each, so that one topic's peers, threads and memory cannot slow the next.
        if subprocess.run([sys.executable, "-m", f"bench.{topic}"], check=False).returncode:
            failed.append(topic)
    if failed:
        sys.exit(f"failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()
