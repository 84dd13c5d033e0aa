# Deploys each of oodlink's flows to a work pool. docs/servers.md explains it.
#
#     prefect work-pool create oodlink --type process
#     prefect --no-prompt deploy --all
#     prefect worker start --pool oodlink
name: oodlink

# The worker has oodlink installed, so no code is fetched. Relative paths start at this file's folder.
# If the worker is on another machine, name a folder there:
#
# pull:
#   - prefect.deployments.steps.set_working_directory:
#       directory: /srv/links

definitions:
  on_pool: &on_pool
    name: on-pool
    work_pool:
      name: oodlink
    concurrency_limit: 1

# A deployment's parameters are the settings of a job in the jobs file.
deployments:
  - <<: *on_pool
    entrypoint: oodlink.servers.deployed_flows.retrain
    # parameters:
    #   name: purchases
    #   graph: examples/purchases.csv
    #   predictions: {out: results/next-purchases.csv, top: 20}
    # schedules:
    #   - {cron: "30 2 * * *", timezone: Europe/Paris}
  - <<: *on_pool
    entrypoint: oodlink.servers.deployed_flows.predict
  - <<: *on_pool
    entrypoint: oodlink.servers.deployed_flows.forecast
  - <<: *on_pool
    entrypoint: oodlink.servers.deployed_flows.experiment
  - <<: *on_pool
    entrypoint: oodlink.servers.deployed_flows.convergence
  - <<: *on_pool
    entrypoint: oodlink.servers.deployed_flows.pretrain
  - <<: *on_pool
    entrypoint: oodlink.servers.deployed_flows.tune
