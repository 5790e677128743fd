# Runs git-planr on a schedule. Fill in the ConfigMap, then:
#
#   kubectl create secret generic planr --from-literal=PLANR_TOKEN=... --from-literal=ANTHROPIC_API_KEY=...
#   kubectl apply --filename kubernetes.yaml
#
# PLANR_TOKEN must be able to push and, for land = "pull-request", to open and merge pull requests.
# On GitHub use a classic token with the scopes repo and workflow, since a fine-grained one cannot read check runs.
# `--any` takes every assigned item, so whoever can push to the repository can spend the agent's budget.
#
# Each pod builds git-planr and installs the agent, which takes minutes. With an image of your own that has both,
# and whatever the project's checks need, drop the initContainers.
apiVersion: v1
kind: ConfigMap
metadata:
  name: planr
data:
  PLANR_REPOSITORY: "" # The HTTPS URL of the repository to work on.
  PLANR_SOURCE: "" # A git URL of git-planr's source.
  PLANR_REVISION: "" # The commit or tag to build.
  PLANR_FORGE: github # Or gitea. Used only for pull requests.
  PLANR_USER: x-access-token # On Gitea, the token's owner.
  PLANR_AGENT: claude
  PLANR_AGENT_PACKAGE: "@anthropic-ai/claude-code"
---
apiVersion: batch/v1
kind: CronJob
metadata:
  name: planr
spec:
  schedule: "7 * * * *"
  concurrencyPolicy: Forbid
  jobTemplate:
    spec:
      # Runners share nothing but the remote, so any number may work at once, and any may be evicted.
      parallelism: 2
      backoffLimit: 2
      activeDeadlineSeconds: 10800
      template:
        spec:
          restartPolicy: Never
          # Agents run commands of their own choosing; give them no way into the cluster.
          automountServiceAccountToken: false
          securityContext:
            runAsNonRoot: true
            runAsUser: 1000
            runAsGroup: 1000
            fsGroup: 1000
            seccompProfile: { type: RuntimeDefault }
          volumes:
            - { name: home, emptyDir: {} }
          initContainers:
            - name: install
              image: rust:1.100-trixie
              command: [bash, -euc]
              args:
                - |
                  export CARGO_HOME="$HOME/.cargo"
                  cargo install --locked --root "$HOME/.local" --git "${PLANR_SOURCE:?}" --rev "${PLANR_REVISION:?}" git-planr
              env: &home
                - { name: HOME, value: /home/planr }
              envFrom: &settings
                - configMapRef: { name: planr }
              volumeMounts: &mounts
                - { name: home, mountPath: /home/planr }
              securityContext: &unprivileged
                allowPrivilegeEscalation: false
                capabilities: { drop: [ALL] }
            - name: agent
              image: node:26-trixie
              command: [bash, -euc]
              args:
                - npm install --global --prefix "$HOME/.local" "$PLANR_AGENT_PACKAGE"
              env: *home
              envFrom: *settings
              volumeMounts: *mounts
              securityContext: *unprivileged
          containers:
            - name: run
              image: node:26-trixie
              command: [bash, -euc]
              args:
                - |
                  export PATH="$HOME/.local/bin:$PATH"
                  # The token stays in the environment, and git offers it to this repository alone.
                  git config --global "credential.${PLANR_REPOSITORY:?}.helper" \
                    "!f() { echo \"username=\$PLANR_USER\"; echo \"password=\$PLANR_TOKEN\"; }; f"
                  git clone --depth=1 -- "$PLANR_REPOSITORY" "$HOME/repository"
                  cd "$HOME/repository"
                  git switch --detach
                  git config user.name git-planr
                  git config user.email git-planr@noreply.invalid
                  git config planr.agent "$PLANR_AGENT"
                  git config planr.forge "$PLANR_FORGE"
                  git planr init
                  exec git planr run --until-idle --any
              env:
                - { name: HOME, value: /home/planr }
                - name: PLANR_WORKER_ID
                  valueFrom:
                    fieldRef: { fieldPath: metadata.name }
              envFrom:
                - configMapRef: { name: planr }
                - secretRef: { name: planr }
              resources:
                requests: { cpu: "1", memory: 2Gi }
                limits: { memory: 8Gi }
              volumeMounts: *mounts
              securityContext: *unprivileged
