// Signals from inside topa_axi. probes.sh connects each to the path that it gives.
(* probe = "u_sequencer.state_q" *) logic [2:0] sequencer;
(* probe = "u_sequencer.walk_error_q" *) logic [1:0] walk_error;
(* probe = "u_regs.stopped_q" *) logic status_stopped;
(* probe = "u_regs.error_q" *) logic status_error;
(* probe = "u_regs.off" *) logic off;
(* probe = "u_port.write_o" *) logic reg_write;
(* probe = "u_port.addr_o" *) logic [11:0] reg_addr;
(* probe = "u_port.writing_q" *) logic reg_writing;

// Only the bit for INT matters.
// verilator lint_off UNUSEDSIGNAL
(* probe = "u_regs.irq_status_q" *) logic [3:0] irq_status;
(* probe = "u_regs.irq_enable_q" *) logic [3:0] irq_enable;
// verilator lint_on UNUSEDSIGNAL

(* probe = "addresses_q" *) logic [5:0] owed_addresses;
(* probe = "last_beats_q" *) logic [5:0] owed_last_beats;
(* probe = "reading_q" *) logic owed_read;

(* probe = "u_bursts.issue_q" *) logic [2:0] issued;
(* probe = "u_bursts.send_q" *) logic [2:0] sent;
(* probe = "u_bursts.answer_q" *) logic [2:0] answered;
(* probe = "u_bursts.issue_d" *) logic [2:0] joined;
(* probe = "u_bursts.issues" *) logic issuing;
(* probe = "u_bursts.failed_o" *) logic failed;
(* probe = "u_bursts.gathering_q" *) logic gathering;
(* probe = "u_bursts.ended_q" *) logic ended;
(* probe = "u_bursts.addr_q" *) logic [51:0] gathered_addr;
(* probe = "u_bursts.len_q" *) logic [3:0] gathered_len;
(* probe = "u_bursts.len_d" *) logic [3:0] joined_beat;
(* probe = "u_bursts.intr_q" *) logic gathered_int;
(* probe = "u_bursts.stop_q" *) logic gathered_stop;
(* probe = "u_bursts.intrs_q" *) logic [7:0] burst_ints;
(* probe = "u_bursts.stops_q" *) logic [7:0] burst_stops;
(* probe = "u_bursts.lens_q[4]" *) logic [15:0] slot_lens;
(* probe = "u_bursts.beat_q" *) logic [3:0] sending_beat;

// These two exist only once abstractions.v has been applied.
// verilator lint_off UNDRIVEN
(* probe = "u_bursts.u_buffer.words_q.kept_q" *) logic [71:0] buffer_kept;
(* probe = "u_bursts.u_buffer.words_q.kept_index" *) logic [5:0] buffer_kept_index;
// verilator lint_on UNDRIVEN

// The states of topa_axi_sequencer, whose type is its own.
localparam logic [2:0] SeqOff = 0, SeqOpen = 1, SeqRun = 2, SeqResponses = 4;
