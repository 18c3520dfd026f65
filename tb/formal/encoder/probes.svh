// As common/probes.svh. [N] stands for all N words of an array, the first lowest.
(* probe = "flow" *) logic [3:0] flow;
(* probe = "block" *) logic [8:0] block;
(* probe = "u_pt.u_encoder.was_on" *) logic was_on;
(* probe = "u_pt.u_encoder.overflow" *) logic overflow;
(* probe = "u_pt.u_encoder.head_packets" *) logic [28:0] head_packets;
(* probe = "u_pt.u_encoder.u_queue.head_q" *) logic [4:0] queue_head;
(* probe = "u_pt.u_encoder.u_queue.level_q" *) logic [5:0] queue_level;
(* probe = "u_pt.u_encoder.u_queue.packets_q[32]" *) logic [32*29-1:0] queued_packets;
(* probe = "u_pt.u_encoder.u_packetizer.sent_q" *) logic [28:0] sent_packets;
(* probe = "u_pt.u_encoder.u_packetizer.last_cyc_q" *) logic [18:0] last_cyc;

// Only some fields of these matter.
// verilator lint_off UNUSEDSIGNAL
(* probe = "u_pt.u_encoder.head_tnt" *) pt_pkg::tnt_t head_tnt;
(* probe = "u_pt.u_encoder.head_tsc" *) logic [55:0] head_tsc;
// verilator lint_on UNUSEDSIGNAL
