# The krew plugin manifest. `scripts/package URL` fills in the version, the home page and the
# platforms; until then, PROJECT_URL and ARCHIVE_SHA256 are placeholders and krew refuses the file.
apiVersion: krew.googlecontainertools.github.com/v1alpha2
kind: Plugin
metadata:
  name: propagate
spec:
  version: v0.1.0
  homepage: PROJECT_URL
  shortDescription: See, explain and preview Karmada propagation
  description: |
    Karmada's policies have no status and no preview. This plugin shows whether
    a policy has worked and why not, and what a change will do before it is
    made. It also predicts the drain of a member cluster, or of a node in any
    Kubernetes cluster. It installs nothing on the server.
  caveats: |
    Try it without a cluster:
      kubectl propagate list -A --demo

    krew does not install tab completion. To get it:
      kubectl propagate completion kubectl --install "${KREW_ROOT:-$HOME/.krew}/bin"
  platforms:
    - selector:
        matchLabels: {os: darwin, arch: amd64}
      uri: PROJECT_URL/releases/download/v0.1.0/kubectl-propagate-v0.1.0-darwin-amd64.tar.gz
      sha256: ARCHIVE_SHA256
      bin: kubectl-propagate
    - selector:
        matchLabels: {os: darwin, arch: arm64}
      uri: PROJECT_URL/releases/download/v0.1.0/kubectl-propagate-v0.1.0-darwin-arm64.tar.gz
      sha256: ARCHIVE_SHA256
      bin: kubectl-propagate
    - selector:
        matchLabels: {os: linux, arch: amd64}
      uri: PROJECT_URL/releases/download/v0.1.0/kubectl-propagate-v0.1.0-linux-amd64.tar.gz
      sha256: ARCHIVE_SHA256
      bin: kubectl-propagate
    - selector:
        matchLabels: {os: linux, arch: arm64}
      uri: PROJECT_URL/releases/download/v0.1.0/kubectl-propagate-v0.1.0-linux-arm64.tar.gz
      sha256: ARCHIVE_SHA256
      bin: kubectl-propagate
    - selector:
        matchLabels: {os: windows, arch: amd64}
      uri: PROJECT_URL/releases/download/v0.1.0/kubectl-propagate-v0.1.0-windows-amd64.tar.gz
      sha256: ARCHIVE_SHA256
      bin: kubectl-propagate.exe
    - selector:
        matchLabels: {os: windows, arch: arm64}
      uri: PROJECT_URL/releases/download/v0.1.0/kubectl-propagate-v0.1.0-windows-arm64.tar.gz
      sha256: ARCHIVE_SHA256
      bin: kubectl-propagate.exe
