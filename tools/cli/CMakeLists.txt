# All but the commands, so that tests can link it.
gridfold_library(cli SOURCES activity.cpp console.cpp data_folder.cpp duration_text.cpp progress_bar.cpp status_text.cpp
  folder_owner.cpp output_file.cpp size_text.cpp status_scenario.cpp status_sources.cpp statements.cpp
  PUBLIC gridfold_api gridfold_store
  PRIVATE gridfold_lab gridfold_node)

gridfold_library(commands SOURCES
  program.cpp parser.cpp help_text.cpp confirmation.cpp enrol_options.cpp job_options.cpp session.cpp
  agent_command.cpp
  api_command.cpp
  backup_commands.cpp check_commands.cpp
  config_command.cpp
  demo_activity.cpp demo_command.cpp demo_readings.cpp interruption.cpp
  complete_command.cpp manual_command.cpp
  deploy_command.cpp
  doctor_command.cpp
  drop_command.cpp
  export_command.cpp
  import_command.cpp
  init_command.cpp
  jobs_commands.cpp
  join_command.cpp
  lab_command.cpp
  operator_commands.cpp first_boot_files.cpp
  run_command.cpp centres_picture.cpp kind_options.cpp
  sim_command.cpp
  sql_command.cpp sql_shell.cpp line_editor.cpp
  standing_command.cpp
  status_command.cpp
  trial_command.cpp
)
target_link_libraries(gridfold_commands PRIVATE gridfold_cli gridfold_doctor gridfold_field gridfold_ingest gridfold_kinds gridfold_node gridfold_lab gridfold_sim)
target_link_libraries(gridfold_commands PRIVATE ${LINE_EDITOR_LIBRARIES} gridfold_libtinfo)

add_executable(gridfold main.cpp)
target_link_libraries(gridfold PRIVATE gridfold_commands gridfold_cli)
set_target_properties(gridfold PROPERTIES RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set_source_files_properties(parser.cpp PROPERTIES COMPILE_DEFINITIONS GRIDFOLD_VERSION="${PROJECT_VERSION}")
