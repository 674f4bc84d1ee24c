#!/bin/bash
# Usage: deploy.sh ENVIRONMENT [NOTE]
set -euo pipefail
environment=$1
note=${2:-routine release}

if [[ -n $(git status --porcelain) ]]; then
  echo "deploy: commit your changes first" >&2
  exit 1
fi
image="shop:$(git rev-parse --short HEAD)"
docker build --tag "$image" .

for attempt in 1 2 3; do
  docker push "$image" && break
  if ((attempt == 3)); then
    echo "deploy: could not push $image" >&2
    exit 1
  fi
  sleep "$attempt"
done

kubectl --context "$environment" apply -f - <<END
kind: Deployment
image: $image
END
git tag --message "$note" "$environment-${image#shop:}"
echo "deployed $image to $environment"
