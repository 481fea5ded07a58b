# Each is served under its own name, from inside the program.
file(GLOB web_files CONFIGURE_DEPENDS openapi.yaml dashboard/*.css dashboard/*.html dashboard/*.js dashboard/*.png dashboard/*.svg)
add_custom_command(OUTPUT embedded.cpp
  COMMAND ${CMAKE_COMMAND} "-DFILES=${web_files}" -DOUTPUT=embedded.cpp -P ${CMAKE_CURRENT_SOURCE_DIR}/embed.cmake
  DEPENDS embed.cmake ${web_files} VERBATIM)
set_source_files_properties(embedded.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)

gridfold_library(api
  SOURCES client.cpp endpoints.cpp http.cpp import_url.cpp result_frames.cpp server.cpp socket.cpp status_json.cpp
          csv_writer.cpp json_writer.cpp line_writer.cpp printable.cpp result_writer.cpp table_writer.cpp
          answers.cpp call_members.cpp calls.cpp job_effects.cpp shared_status.cpp base64.cpp text_grid.cpp text_writer.cpp
          connection.cpp embedded.cpp gate.cpp health.cpp metrics.cpp reply.cpp tls.cpp url.cpp web_files.cpp
  PUBLIC gridfold_columns Threads::Threads
  PRIVATE gridfold_fleet gridfold_ingest gridfold_kinds gridfold_sql gridfold_libcrypto gridfold_libssl PkgConfig::sodium PkgConfig::utf8proc)
