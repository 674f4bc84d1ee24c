"""Usage: deploy.py ENVIRONMENT [NOTE]"""

import subprocess
import sys


def output_of(*command):
    return subprocess.run(command, check=True, stdout=subprocess.PIPE, text=True).stdout.strip()


def push(image):
    for attempt in (1, 2, 3):
        if subprocess.run(["docker", "push", image]).returncode == 0:
            return
        if attempt < 3:
            subprocess.run(["sleep", str(attempt)], check=True)
    sys.exit(f"deploy: could not push {image}")


def deploy(environment, note="routine release"):
    if output_of("git", "status", "--porcelain"):
        sys.exit("deploy: commit your changes first")
    commit = output_of("git", "rev-parse", "--short", "HEAD")
    image = f"shop:{commit}"
    subprocess.run(["docker", "build", "--tag", image, "."], check=True)
    push(image)
    manifest = f"kind: Deployment\nimage: {image}\n"
    subprocess.run(["kubectl", "--context", environment, "apply", "-f", "-"], input=manifest, text=True, check=True)
    subprocess.run(f'git tag --message "{note}" {environment}-{commit}', shell=True, check=True)
    print(f"deployed {image} to {environment}")


deploy(*sys.argv[1:])
