// As common/probes.svh.
(* probe = "flow" *) logic [3:0] flow;
(* probe = "block" *) logic [8:0] block;
(* probe = "u_pt.u_encoder.was_on" *) logic was_on;
(* probe = "u_pt.u_encoder.overflow" *) logic overflow;
(* probe = "u_pt.u_encoder.head_packets" *) logic [32:0] head_packets;
(* probe = "u_pt.u_encoder.u_queue.level_q" *) logic [5:0] queue_level;
(* probe = "u_pt.u_encoder.u_packetizer.sent_q" *) logic [32:0] sent_packets;
(* probe = "u_pt.u_encoder.u_packetizer.last_cyc_q" *) logic [18:0] last_cyc;
(* probe = "u_pt.u_encoder.u_packetizer.mtc_at_q" *) logic [15:0] mtc_at;
(* probe = "u_pt.u_encoder.u_packetizer.continuing_q" *) logic continuing;
(* probe = "u_pt.u_encoder.u_packetizer.position_q" *) logic [2:0] position;
(* probe = "u_pt.u_encoder.tnt_open" *) logic tnt_open;

// Only some fields of these matter.
// verilator lint_off UNUSEDSIGNAL
(* probe = "u_pt.u_encoder.head_tnt" *) pt_pkg::tnt_t head_tnt;
(* probe = "u_pt.u_encoder.head_tsc" *) logic [55:0] head_tsc;
(* probe = "u_pt.schedule_q" *) pmu_pkg::schedule_t schedule;
// verilator lint_on UNUSEDSIGNAL
