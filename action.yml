name: podfit
description: Find scheduling, preemption and eviction hazards in Kubernetes manifests
branding:
  icon: box
  color: blue

inputs:
  paths:
    description: Files and folders to check, one a line.
    default: .
  base:
    description: Report only what has changed since this branch, tag or commit. `auto` takes the pull request's base.
    default: ""
  comment:
    description: Whether to keep the report in one comment on the pull request.
    default: "false"
  token:
    description: The token to comment with.
    default: ${{ github.token }}
  inventory:
    description: Files that describe the nodes, one a line, in place of the config's.
    default: ""
  config:
    description: The config file. By default, the nearest podfit.yaml or .podfit.yaml.
    default: ""
  baseline:
    description: A baseline of findings to leave out, in place of the config's.
    default: ""
  fail-on:
    description: The lowest level that fails the step, of error, warning, advice and never. By default, the config's.
    default: ""
  sarif-file:
    description: Where to write a SARIF report.
    default: ""
  args:
    description: Further arguments of `podfit check` or `podfit diff`, one a line.
    default: ""
  working-directory:
    description: The folder to run in. The paths in the inputs above are relative to it.
    default: .
  fetch:
    description: Whether to download the charts and repositories that the manifests declare, and to cache them.
    default: "false"
  allow-host:
    description: The only hosts to download from, one a line. By default, any.
    default: ""
  annotations:
    description: Whether to put findings on their lines.
    default: "true"
  summary:
    description: Whether to write a job summary.
    default: "true"
  download:
    description: Whether to download podfit where a release has the binary of these sources. If not, it is built.
    default: "true"
  binary:
    description: A podfit to run instead of the action's own, as a path from the workspace or a name on PATH.
    default: ""

outputs:
  findings:
    description: The number of findings.
    value: ${{ steps.check.outputs.findings }}
  errors:
    description: The number of errors.
    value: ${{ steps.check.outputs.errors }}
  warnings:
    description: The number of warnings.
    value: ${{ steps.check.outputs.warnings }}
  advice:
    description: The number of findings at the level advice.
    value: ${{ steps.check.outputs.advice }}
  exit-code:
    description: 0 if the check passed, 1 if findings failed it, 2 if podfit could not run.
    value: ${{ steps.check.outputs.exit-code }}
  json-file:
    description: The absolute path of the JSON report.
    value: ${{ steps.check.outputs.json-file }}
  sarif-file:
    description: The absolute path of the SARIF report, if one was written.
    value: ${{ steps.check.outputs.sarif-file }}

runs:
  using: composite
  steps:
    - name: Identify the build
      id: identify
      if: inputs.binary == ''
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/identify.sh"

    - name: Download podfit
      id: download
      if: inputs.binary == '' && inputs.download == 'true'
      shell: bash
      env:
        OWN_BINARY: ${{ steps.identify.outputs.binary }}
        VERSION: ${{ steps.identify.outputs.version }}
        SOURCES_SUM: ${{ steps.identify.outputs.sum }}
      run: bash "$GITHUB_ACTION_PATH/action/download.sh"

    - name: Restore podfit
      id: restore
      if: inputs.binary == '' && steps.download.outputs.found != 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.identify.outputs.key }}
        path: ${{ steps.identify.outputs.binary }}

    - name: Build podfit
      if: inputs.binary == '' && steps.download.outputs.found != 'true' && steps.restore.outputs.cache-hit != 'true'
      shell: bash
      env:
        OWN_BINARY: ${{ steps.identify.outputs.binary }}
      run: bash "$GITHUB_ACTION_PATH/action/build.sh"

    # Saved before the check, or a project with findings would build on every run.
    - name: Save podfit
      if: inputs.binary == '' && steps.download.outputs.found != 'true' && steps.restore.outputs.cache-hit != 'true'
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.identify.outputs.key }}
        path: ${{ steps.identify.outputs.binary }}

    - name: Identify the sources
      id: sources
      if: inputs.fetch == 'true'
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/action/sources.sh" locate

    # The key of an entry ends in a digest of what it holds, so this restores the newest.
    - name: Restore the sources
      id: restore-sources
      if: inputs.fetch == 'true'
      uses: actions/cache/restore@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.sources.outputs.prefix }}
        restore-keys: ${{ steps.sources.outputs.prefix }}
        path: ${{ steps.sources.outputs.folder }}

    # Inputs reach a script through its environment alone, so that none is read as shell code.
    - name: Fetch the sources
      id: fetch
      if: inputs.fetch == 'true'
      shell: bash
      env:
        OWN_BINARY: ${{ steps.identify.outputs.binary }}
        SOURCES_FOLDER: ${{ steps.sources.outputs.folder }}
        RESTORED_KEY: ${{ steps.restore-sources.outputs.cache-matched-key }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_INVENTORY: ${{ inputs.inventory }}
        INPUT_CONFIG: ${{ inputs.config }}
        INPUT_ALLOW_HOST: ${{ inputs.allow-host }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
      run: |
        bash "$GITHUB_ACTION_PATH/action/check.sh" fetch
        bash "$GITHUB_ACTION_PATH/action/sources.sh" identify

    - name: Save the sources
      if: inputs.fetch == 'true' && steps.fetch.outputs.key != ''
      uses: actions/cache/save@27d5ce7f107fe9357f9df03efb73ab90386fccae # v5.0.5
      with:
        key: ${{ steps.fetch.outputs.key }}
        path: ${{ steps.sources.outputs.folder }}

    - name: Check the manifests
      id: check
      shell: bash
      env:
        OWN_BINARY: ${{ steps.identify.outputs.binary }}
        INPUT_BINARY: ${{ inputs.binary }}
        INPUT_PATHS: ${{ inputs.paths }}
        INPUT_BASE: ${{ inputs.base }}
        INPUT_INVENTORY: ${{ inputs.inventory }}
        INPUT_CONFIG: ${{ inputs.config }}
        SOURCES_FOLDER: ${{ steps.sources.outputs.folder }}
        INPUT_DOWNLOAD: ${{ inputs.download }}
        INPUT_FETCH: ${{ inputs.fetch }}
        INPUT_BASELINE: ${{ inputs.baseline }}
        INPUT_FAIL_ON: ${{ inputs.fail-on }}
        INPUT_SARIF_FILE: ${{ inputs.sarif-file }}
        INPUT_ARGS: ${{ inputs.args }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
        INPUT_ANNOTATIONS: ${{ inputs.annotations }}
        INPUT_SUMMARY: ${{ inputs.summary }}
        INPUT_COMMENT: ${{ inputs.comment }}
        INPUT_TOKEN: ${{ inputs.token }}
      run: bash "$GITHUB_ACTION_PATH/action/check.sh"
