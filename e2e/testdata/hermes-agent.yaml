# Hermes Agent's defaults in the sections that hermes-sh reads, and a few of its others.
model: ""
toolsets: [hermes-cli]
agent:
  max_turns: 90
  image_input_mode: auto
  disabled_toolsets: []
  reasoning_overrides: {}
  reasoning_echo: false
  turn_liveness: {timeout_s: 600.0, poll_s: 15.0}
terminal:
  backend: local
  modal_mode: auto
  degraded_mode: warn
  cwd: .
  temp_dir: ""
  font_family: ""
  timeout: 180
  daemon_term_grace_seconds: 2.0
  oneshot_completion_wait_seconds: 600.0
  env_passthrough: []
  home_mode: auto
  shell_init_files: []
  auto_source_bashrc: true
  docker_image: nikolaik/python-nodejs:python3.14-nodejs22
  docker_forward_env: []
  docker_env: {}
  singularity_image: docker://nikolaik/python-nodejs:python3.14-nodejs22
  modal_image: nikolaik/python-nodejs:python3.14-nodejs22
  daytona_image: nikolaik/python-nodejs:python3.14-nodejs22
  vercel_runtime: node24
  container_cpu: 1
  container_memory: 5120
  container_disk: 51200
  container_persistent: true
  docker_volumes: []
  docker_mount_cwd_to_workspace: false
  docker_network: true
  docker_extra_args: []
  docker_shm_size: 1g
  docker_run_as_host_user: false
  docker_snap_compat: false
  docker_shared_container_key: ""
  persistent_shell: true
web: {backend: "", extract_char_limit: 15000}
browser: {backend: "", inactivity_timeout: 120}
checkpoints:
  enabled: false
  max_snapshots: 20
  max_total_size_mb: 500
  max_file_size_mb: 10
  auto_prune: true
  retention_days: 7
  min_interval_hours: 24
context_file_max_chars: null
compression: {enabled: true, checkpoint_required: false, threshold: 0.5}
auxiliary:
  vision: {provider: auto, model: "", base_url: "", api_key: "", timeout: 120}
  approval: {provider: auto, model: "", base_url: "", api_key: "", timeout: 30, extra_body: {}}
approvals:
  mode: smart
  timeout: 300
  cron_mode: deny
  single_query_mode: deny
  unattended_mode: deny
  smart_policy: ""
  deny: []
  mcp_reload_confirm: true
  destructive_slash_confirm: true
command_allowlist: []
platform_toolsets: {cli: [hermes-cli], telegram: [hermes-telegram], cron: [hermes-cron]}
hooks: {}
hooks_auto_accept: false
