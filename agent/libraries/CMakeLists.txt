# Libraries that are loaded when they are first called. Most runs never call them, and with what they need in turn they
# would be most of a command's start-up time, and a fifth of an idle agent's memory.
gridfold_library(libraries SOURCES on_first_call.cpp)
target_include_directories(gridfold_libraries PUBLIC ${PROJECT_SOURCE_DIR})

# Defines gridfold_libNAME, to link in place of the library. A function that is not listed fails the link.
function(load_on_first_call name)
  cmake_parse_arguments(PARSE_ARGV 1 arg "" "" "HEADERS;FUNCTIONS")
  find_library(LIBRARY_${name} ${name} REQUIRED)
  execute_process(COMMAND ${CMAKE_READELF} --dynamic ${LIBRARY_${name}} OUTPUT_VARIABLE dynamic COMMAND_ERROR_IS_FATAL ANY)
  string(REGEX MATCH "\\(SONAME\\)[^[]*\\[([^]]+)" soname "${dynamic}")
  set(soname ${CMAKE_MATCH_1})
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${LIBRARY_${name}})
  list(TRANSFORM arg_HEADERS REPLACE ".+" "#include <\\0>\n")
  list(TRANSFORM arg_FUNCTIONS REPLACE ".+" "GRIDFOLD_ON_FIRST_CALL(kSoname, \\0)\n")
  list(JOIN arg_HEADERS "" includes)
  list(JOIN arg_FUNCTIONS "" functions)
  configure_file(stand_ins.cpp.in lib${name}.cpp @ONLY)
  gridfold_library(lib${name} SOURCES ${CMAKE_CURRENT_BINARY_DIR}/lib${name}.cpp PRIVATE gridfold_libraries)
  target_compile_options(gridfold_lib${name} PRIVATE -fno-sanitize=all)  # The loader runs part of it before any sanitizer starts.
endfunction()

load_on_first_call(crypto HEADERS openssl/err.h openssl/pem.h openssl/x509v3.h FUNCTIONS
  a2i_IPADDRESS ASN1_INTEGER_set_uint64 ASN1_OCTET_STRING_free ASN1_TIME_set_string_X509 BIO_ctrl BIO_free BIO_new BIO_s_mem
  BIO_write ERR_clear_error ERR_get_error ERR_reason_error_string EVP_PKEY_CTX_free EVP_PKEY_CTX_new_from_name
  EVP_PKEY_CTX_set_group_name EVP_PKEY_free EVP_PKEY_generate EVP_PKEY_keygen_init EVP_sha256 GENERAL_NAMES_free OPENSSL_sk_num
  OPENSSL_sk_value PEM_write_bio_PrivateKey PEM_write_bio_X509 X509_add_ext X509_check_host X509_check_ip_asc
  X509_EXTENSION_free X509_free X509_get_ext_d2i X509_get_serialNumber X509_get_subject_name X509_getm_notAfter
  X509_getm_notBefore X509_NAME_add_entry_by_txt X509_new X509_set_issuer_name X509_set_pubkey X509_set_version X509_sign
  X509V3_EXT_conf_nid)

load_on_first_call(modbus HEADERS modbus/modbus.h FUNCTIONS
  modbus_close modbus_connect modbus_flush modbus_free modbus_new_rtu modbus_new_tcp_pi modbus_read_bits
  modbus_read_input_bits modbus_read_input_registers modbus_read_registers modbus_set_response_timeout modbus_set_slave
  modbus_get_socket modbus_set_socket modbus_strerror)

load_on_first_call(mosquitto HEADERS mosquitto.h FUNCTIONS
  mosquitto_connack_string mosquitto_connect_async mosquitto_connect_callback_set mosquitto_destroy mosquitto_disconnect
  mosquitto_lib_init mosquitto_log_callback_set mosquitto_loop_misc mosquitto_loop_read mosquitto_loop_write
  mosquitto_message_callback_set mosquitto_new mosquitto_pub_topic_check mosquitto_publish mosquitto_publish_callback_set
  mosquitto_socket mosquitto_strerror mosquitto_sub_topic_check mosquitto_subscribe mosquitto_subscribe_callback_set
  mosquitto_threaded_set mosquitto_tls_set mosquitto_topic_matches_sub mosquitto_username_pw_set mosquitto_want_write)

load_on_first_call(pg_query HEADERS pg_query.h pg_query/pg_query.pb-c.h FUNCTIONS
  pg_query__parse_result__free_unpacked pg_query__parse_result__unpack pg_query__scan_result__free_unpacked
  pg_query__scan_result__unpack pg_query_free_protobuf_parse_result pg_query_free_scan_result pg_query_parse_protobuf
  pg_query_scan protobuf_c_message_descriptor_get_field protobuf_c_message_descriptor_get_field_by_name)

load_on_first_call(ssl HEADERS openssl/ssl.h FUNCTIONS
  SSL_CTX_check_private_key SSL_CTX_ctrl SSL_CTX_free SSL_CTX_get0_certificate SSL_CTX_new SSL_CTX_set_default_passwd_cb
  SSL_CTX_use_certificate_chain_file SSL_CTX_use_PrivateKey_file SSL_free SSL_get_error SSL_get_rbio SSL_get_wbio SSL_new
  SSL_read_ex SSL_set_accept_state SSL_set_bio SSL_shutdown SSL_write_ex TLS_server_method)

load_on_first_call(tinfo HEADERS termcap.h FUNCTIONS tgetent tgetflag tgetnum tgetstr tgoto tputs)  # For libedit.

load_on_first_call(zmq HEADERS zmq.h FUNCTIONS
  zmq_bind zmq_close zmq_connect zmq_ctx_new zmq_ctx_set zmq_ctx_term zmq_errno zmq_getsockopt zmq_msg_close zmq_msg_data
  zmq_msg_get zmq_msg_gets zmq_msg_init zmq_msg_more zmq_msg_recv zmq_msg_size zmq_send zmq_setsockopt zmq_socket
  zmq_socket_monitor zmq_strerror zmq_z85_decode zmq_z85_encode)
