name: Release

on:
  push:
    tags: ["v*"]

permissions:
  contents: read

defaults:
  run:
    shell: bash

jobs:
  build:
    strategy:
      matrix:
        # Each is built on its own platform, since the binary writes its own manual.
        include:
          - { os: ubuntu-22.04, target: x86_64-unknown-linux-gnu }
          - { os: ubuntu-22.04-arm, target: aarch64-unknown-linux-gnu }
          - { os: macos-15, target: aarch64-apple-darwin }
          - { os: macos-15-intel, target: x86_64-apple-darwin }
          - { os: windows-latest, target: x86_64-pc-windows-msvc, suffix: .exe }
    runs-on: ${{ matrix.os }}
    timeout-minutes: 60
    env:
      NAME: git-planr-${{ github.ref_name }}-${{ matrix.target }}
      BINARY: target/${{ matrix.target }}/release/git-planr${{ matrix.suffix }}
    steps:
      - uses: actions/checkout@v7
        with:
          persist-credentials: false
      - uses: dtolnay/rust-toolchain@master
        with:
          toolchain: "1.100"
      - run: cargo build --release --locked --target ${{ matrix.target }}
      - name: Check that the tag names this version
        run: test "$("$BINARY" --version | awk '{ print "v" $NF }')" = "$GITHUB_REF_NAME"
      - name: Pack
        run: |
          mkdir -p dist "$NAME"/{bin,share/man/man1,share/completions}
          cp "$BINARY" "$NAME/bin/"
          cp README.md LICENSE "$NAME/"
          "$BINARY" man >"$NAME/share/man/man1/git-planr.1"
          "$BINARY" completions bash >"$NAME/share/completions/git-planr.bash"
          "$BINARY" completions zsh >"$NAME/share/completions/_git-planr"
          "$BINARY" completions fish >"$NAME/share/completions/git-planr.fish"
          "$BINARY" completions powershell >"$NAME/share/completions/git-planr.ps1"
          if [ "$RUNNER_OS" = Windows ]; then
            7z a "dist/$NAME.zip" "$NAME"
          else
            tar -czf "dist/$NAME.tar.gz" "$NAME"
          fi
      - uses: actions/upload-artifact@v7
        with:
          name: ${{ matrix.target }}
          path: dist/
          if-no-files-found: error

  publish:
    needs: build
    runs-on: ubuntu-latest
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v8
        with:
          merge-multiple: true
      - env:
          GH_TOKEN: ${{ github.token }}
          GH_REPO: ${{ github.repository }}
        run: |
          sha256sum git-planr-* >SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes git-planr-* SHA256SUMS
