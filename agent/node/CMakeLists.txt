gridfold_library(node
  SOURCES
    addresses.cpp config.cpp files.cpp table_settings.cpp toml_edit.cpp toml_reader.cpp
    enrolment.cpp member_files.cpp membership.cpp monitor.cpp registrar.cpp replies.cpp requests.cpp token.cpp
    reachability.cpp traffic_meter.cpp
    admission.cpp audit_log.cpp presence.cpp record_desk.cpp self_report.cpp steward.cpp
  PUBLIC gridfold_api gridfold_election gridfold_fleet gridfold_net gridfold_trust
  PRIVATE PkgConfig::sodium PkgConfig::toml PkgConfig::xxhash)

target_sources(gridfold_node PRIVATE
  jobs/calibration.cpp jobs/catalog.cpp jobs/job_driver.cpp jobs/job_host.cpp
  jobs/pinned_stage.cpp jobs/task_pool.cpp jobs/task_runner.cpp jobs/task_runner_output.cpp
  jobs/explanation.cpp jobs/job_admission.cpp jobs/trial.cpp jobs/outgoing_pieces.cpp jobs/waiting_pieces.cpp node.cpp)
target_sources(gridfold_node PRIVATE jobs/partial_cache.cpp jobs/stage_cache.cpp)
target_sources(gridfold_node PRIVATE jobs/round_driver.cpp jobs/split_stash.cpp jobs/warm_input.cpp)
target_sources(gridfold_node PRIVATE reference_desk.cpp reference_rulings.cpp)
target_sources(gridfold_node PRIVATE api_keys.cpp api_settings.cpp inet_socket.cpp network_api.cpp)
target_sources(gridfold_node PRIVATE backup.cpp caretaker.cpp service_manager.cpp)
target_link_libraries(gridfold_node PRIVATE
  gridfold_duplicates gridfold_ingest gridfold_job_roles gridfold_kinds gridfold_net)

target_sources(gridfold_node PRIVATE
  sources/intake.cpp sources/source_context.cpp sources/source_settings.cpp sources/sources.cpp
  sources/folder_source.cpp sources/influx_source.cpp sources/modbus_source.cpp sources/mqtt_source.cpp
  sources/phasor_source.cpp)
target_link_libraries(gridfold_node PRIVATE gridfold_libmodbus gridfold_libmosquitto)

target_sources(gridfold_node PRIVATE
  copies/copy_book.cpp copies/copy_desk.cpp copies/copy_host.cpp copies/export_rule.cpp copies/kept_input.cpp
  copies/stand_ins.cpp copies/witness_file.cpp
  deletion_orders.cpp jobs/deletion_job.cpp jobs/task_runner_deletion.cpp)
target_link_libraries(gridfold_node PRIVATE gridfold_copies gridfold_sql)

target_sources(gridfold_node PRIVATE
  desk/detached_jobs.cpp desk/inquiries.cpp desk/job_book.cpp desk/job_desk.cpp desk/job_orders.cpp
  jobs/signed_plan.cpp load_meter.cpp queue_config.cpp)

target_sources(gridfold_node PRIVATE
  standing/digest_taker.cpp standing/job_draft.cpp standing/job_scope.cpp standing/ledger.cpp standing/period_rows.cpp
  standing/period_run.cpp standing/publisher.cpp standing/roll.cpp standing/standing_desk.cpp standing/standing_host.cpp
  standing/standing_job.cpp standing/standing_terms.cpp)
target_link_libraries(gridfold_node PRIVATE gridfold_reservations gridfold_standing)

# Apart, so that what drives them without sockets or disks need not link those.
gridfold_library(job_roles SOURCES jobs/job_roles.cpp PUBLIC gridfold_jobs gridfold_owner gridfold_worker)
gridfold_library(duplicates
  SOURCES jobs/census.cpp jobs/duplicate_check.cpp jobs/duplicate_plans.cpp jobs/duplicate_search.cpp
  PUBLIC gridfold_engine gridfold_store
  PRIVATE PkgConfig::xxhash)
