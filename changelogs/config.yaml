---
# Describe each change in a file of its own under fragments/. At a release,
# `antsibull-changelog release` moves them into changelog.yaml and writes CHANGELOG.md.
# After an edit of changelog.yaml, run `antsibull-changelog generate`.
title: nodehealth.condor
changes_file: changelog.yaml
changes_format: combined
changelog_nice_yaml: true
changelog_sort: version
keep_fragments: false
notesdir: fragments
output:
  - file: CHANGELOG.md
    format: md
prelude_section_name: release_summary
prelude_section_title: Summary
sections:
  - [breaking_changes, When you upgrade]
  - [major_changes, Major changes]
  - [minor_changes, Minor changes]
  - [deprecated_features, Deprecated features]
  - [removed_features, Removed features]
  - [security_fixes, Security fixes]
  - [bugfixes, Bug fixes]
  - [known_issues, Known issues]
trivial_section_name: trivial
use_fqcn: true
