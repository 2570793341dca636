---
ancestor: null
releases:
  0.1.0:
    changes:
      release_summary: This is the first release. It has the roles ``condor_health``, ``condor_monitor``
        and ``condor_retry``, and the modules ``node_health``, ``node_hold`` and ``errors_panic``.
    release_date: '2026-12-25'
  0.1.1:
    changes:
      breaking_changes:
        - Run ``import-nhc`` again if a line names a process's user or matches a command's
          output.
        - The rollout refuses a ``command`` script that cannot start, an NHC line that runs
          a file which others can write, and an NHC line ``test ... && x`` whose ``x`` exists
          nowhere.
        - With ``condor_health_plugins``, every ``nhc`` check with no ``scripts_dir`` sources
          its ``*.nhc`` files.
        - 'With ``format: auto``, output that sets ``NODE_IS_HEALTHY`` is always an ad, and
          other output that starts with a Nagios status line never is.'
        - '``equals: "2.10"`` no longer matches 2.1. Drop the quotes to compare numbers.'
      bugfixes:
        - A program that never loads, or a runaway regular expression, no longer stalls other
          checks.
      minor_changes:
        - The ``file`` check can match lines under ``/proc/sys``.
        - The ``process`` check has the option ``effective_user``, and the ``command`` check
          has ``trim_lines``.
      release_summary: Checks take less CPU time.
    release_date: '2026-12-25'
  0.2.0:
    changes:
      breaking_changes:
        - Load the new ``alerts.yml``. The old one would count draining nodes as out of service.
        - A node that drains, or whose ``START`` is false, now counts as ``closed`` and loses
          its cores. Its ``condor-health status`` is ``warn``, with exit status 1.
        - '``closed`` from ``condor-health status`` and ``node_health`` now says what the
          startd does. It is true when a silent probe has closed the node, and false when
          the node is ungated.'
        - The play fails on a node where sudo refuses the probe's account, or where HTCondor
          runs but its startd cannot be found. The sudoers entry now skips PAM's account rules.
        - An ad with news from ``watch --feed -`` ends in ``- update:true``, where all ended
          in ``-``.
        - Both programs now read durations alike. ``condor-health-pool`` therefore takes words
          such as ``10 min``, and refuses the ambiguous ``1h30``. Write ``1h30m`` instead.
      bugfixes:
        - Validation refuses ClassAd expressions that HTCondor drops, such as ``Mode == 0644``
          and ``relTime("5 minutes")``.
        - A reopened node takes jobs at once on the releases that have HTCONDOR-3709.
        - An old script that prints ``NODE_IS_HEALTHY`` no longer misleads the views.
        - A probe counts as silent after its grace in every view.
        - The pool's history counts a checkpoint exit as a success, and also exit 0 from a
          job that has a success code of its own. The node counts them in the same way.
      major_changes:
        - A closed node stays closed through a later ``START``, a drain with ``-start``, and
          ``condor_update_machine_ad``.
        - A node that the probe cannot close is ``ungated``, and sets off an alert, as does
          an expected node with no probe.
      minor_changes:
        - The views tell of broken slots, HTCondor's own ``Healthy``, drains and a false ``START``,
          and list all of a node's problems.
        - '``black-holes`` names a node whose jobs cannot start, as with a job wrapper that
          is not executable, and lists requeued transfers as ``requeued``.'
        - The ``black_hole`` check reads HTCondor 25's history.
        - The config is validated before every reconfig of HTCondor.
        - The rollout names old STARTD_CRON scripts, and warns when ``applies_to`` reads an
          attribute that no queued job has.
        - Both programs take ``--version``.
        - '``status --json`` and ``node_health`` give ``takes_jobs`` and ``ungated``.'
        - The machine ad has the new attributes ``NodeHealthInService``, ``NodeHealthGrace``,
          ``NodeHealthUngated`` and ``NodeHealthVersion``.
        - '``config.json`` has the new key ``grace``.'
        - '``resume.json`` has version 2. Version 1 is still read.'
        - The manual is rewritten by task.
      release_summary: HTCondor 25 is tested beside 23.
      removed_features:
        - The role's logic is no longer installed on nodes, and the internal command ``condor-health
          rollout`` is gone.
    release_date: '2026-12-29'
