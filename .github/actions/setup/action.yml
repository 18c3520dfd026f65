name: Set up topasim
description: >
  Builds topasim and its emulator, or takes them from the cache, and puts `topasim` on the PATH.
  For Debian and Ubuntu, as root or with sudo.

inputs:
  cache:
    description: Whether to keep the build in the repository's cache
    default: "true"

outputs:
  prefix:
    description: Where topasim is installed, with its library and headers
    value: ${{ steps.prepare.outputs.prefix }}

runs:
  using: composite
  steps:
    - id: prepare
      name: Install the packages that topasim needs
      shell: bash
      run: '"$GITHUB_ACTION_PATH/setup.sh" prepare'
    - if: inputs.cache == 'true'
      id: restore
      uses: actions/cache/restore@v4
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.key }}
    # A new version of topasim seldom needs a new emulator.
    - if: inputs.cache == 'true' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache@v4
      with:
        path: ${{ steps.prepare.outputs.emulators }}
        key: ${{ steps.prepare.outputs.emulators-key }}
    - name: Build topasim
      shell: bash
      run: '"$GITHUB_ACTION_PATH/setup.sh" install'
    # Saved now, so that a job whose own tests fail does not build again next time.
    - if: inputs.cache == 'true' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@v4
      with:
        path: ${{ steps.prepare.outputs.prefix }}
        key: ${{ steps.prepare.outputs.key }}
