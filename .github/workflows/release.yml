name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  build:
    strategy:
      fail-fast: false
      matrix:
        # The oldest Linux that will do, since a build needs at least the glibc that it was made on.
        # On Arm, the libraries for armv9.2 need gcc 14.
        os: [ubuntu-22.04, ubuntu-24.04-arm, macos-15, macos-15-intel, windows-2022]
    runs-on: ${{ matrix.os }}
    env:
      MACOSX_DEPLOYMENT_TARGET: "14.0" # What the bundled numpy needs too.
    defaults:
      run:
        shell: bash
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.12"
      - uses: actions/setup-node@v4
        with:
          node-version: 20
      - if: runner.os == 'Windows'
        run: choco install make --no-progress
      - if: matrix.os == 'ubuntu-24.04-arm'
        run: printf 'CC=gcc-14\nCXX=g++-14\n' >> "$GITHUB_ENV"
      - if: runner.os != 'macOS'
        uses: mamba-org/setup-micromamba@v2
        with:
          init-shell: none
      - name: Install the Vulkan SDK
        if: runner.os != 'macOS'
        run: |
          sdk="$RUNNER_TEMP/vulkan"
          micromamba create -y -p "$sdk" -c conda-forge shaderc=2026.2 glslang=16.3 \
            libvulkan-headers libvulkan-loader spirv-headers
          echo "VULKAN_SDK=$sdk${{ runner.os == 'Windows' && '/Library' || '' }}" >> "$GITHUB_ENV"
      - run: make vsix wheel PYTHON=python
      - name: Check that the built engine starts
        run: .venv/${{ runner.os == 'Windows' && 'Scripts' || 'bin' }}/lsr doctor
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.os }}
          path: |
            dist/*.vsix
            dist/*.whl

  publish:
    if: github.ref_type == 'tag'
    needs: build
    runs-on: ubuntu-22.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
