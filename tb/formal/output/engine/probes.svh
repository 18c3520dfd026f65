// Signals of pt_output, whose path probes.sh puts in place of ENGINE. [N] stands for all N words of
// an array, the first lowest.

// Not every model needs each of these, or all of it.
// verilator lint_off UNUSEDSIGNAL
(* probe = "ENGINE.options_i" *) topa_pkg::options_t engine;
(* probe = "ENGINE.base_o" *) logic [44:0] base_bits;
(* probe = "ENGINE.index_o" *) logic [24:0] index;
(* probe = "ENGINE.offset_o" *) logic [31:0] offset;
(* probe = "ENGINE.start_i" *) logic start;
(* probe = "ENGINE.opening" *) logic starting;
(* probe = "ENGINE.done_o" *) logic flush_done;
(* probe = "ENGINE.int_o" *) logic int_pulse;
(* probe = "ENGINE.stopped_o" *) logic stop_pulse;
(* probe = "ENGINE.error_o" *) logic error_pulse;
(* probe = "ENGINE.space_o" *) logic space;
(* probe = "ENGINE.entering_count_o" *) logic [3:0] entering_count;
(* probe = "ENGINE.entering_data_o" *) logic [63:0] entering_data;

(* probe = "ENGINE.read_valid_o" *) logic pt_read;
(* probe = "ENGINE.read_ready_i" *) logic pt_read_ready;
(* probe = "ENGINE.read_addr_o" *) logic [51:0] pt_read_addr;
(* probe = "ENGINE.reply_valid_i" *) logic table_reply;
(* probe = "ENGINE.reply_data_i" *) logic [63:0] table_reply_data;
(* probe = "ENGINE.write_valid_o" *) logic pt_write;
(* probe = "ENGINE.write_ready_i" *) logic pt_write_ready;
(* probe = "ENGINE.write_addr_o" *) logic [51:0] pt_write_addr;
(* probe = "ENGINE.write_data_o" *) logic [63:0] pt_write_data;
(* probe = "ENGINE.write_strobe_o" *) logic [7:0] pt_write_strobe;
(* probe = "ENGINE.write_effects_o" *) topa_pkg::effects_t effects;

(* probe = "ENGINE.u_fifo.write_q" *) logic [12:0] fifo_write;
(* probe = "ENGINE.u_fifo.read_q" *) logic [12:0] fifo_read;
(* probe = "ENGINE.u_fifo.filling_q" *) logic [63:0] fifo_filling;
(* probe = "ENGINE.word" *) logic [63:0] fifo_oldest;
(* probe = "ENGINE.word_take" *) logic word_take;
(* probe = "ENGINE.word_end" *) logic [3:0] word_end_lane;
(* probe = "ENGINE.next_take" *) logic region_take;

(* probe = "ENGINE.u_region.state_q" *) logic [2:0] writer;
(* probe = "ENGINE.u_region.topa_q" *) logic topa;
(* probe = "ENGINE.region_addr" *) logic [51:0] region;
(* probe = "ENGINE.region_last" *) logic [31:0] last;
(* probe = "ENGINE.u_writer.int_q" *) logic region_int;
(* probe = "ENGINE.region_stop" *) logic region_stop;
(* probe = "ENGINE.on_link" *) logic on_link;
(* probe = "ENGINE.u_region.link_base_q" *) logic [44:0] link_base_bits;
(* probe = "ENGINE.u_region.link_index_q" *) logic [24:0] link_index;

(* probe = "ENGINE.u_walker.state_q" *) logic [1:0] walker;
(* probe = "ENGINE.u_walker.entry_q" *) logic [63:0] walk_entry;
(* probe = "ENGINE.u_walker.table_q" *) logic [39:0] walk_table;
(* probe = "ENGINE.u_walker.index_q" *) logic [24:0] walk_index;
(* probe = "ENGINE.u_walker.linked_q" *) logic walk_linked;
(* probe = "ENGINE.u_walker.ended_badly_q" *) logic walk_ended_badly;
(* probe = "ENGINE.u_walker.head_q" *) logic [2:0] walk_head;
(* probe = "ENGINE.u_walker.tail_q" *) logic [2:0] walk_tail;
(* probe = "ENGINE.u_walker.u_ram.words_q[8]" *) logic [8*87-1:0] slots;
(* probe = "ENGINE.u_walker.u_ram.read_data_o" *) logic [86:0] shown_slot;
// verilator lint_on UNUSEDSIGNAL

// These two exist only once abstractions.v has been applied.
// verilator lint_off UNDRIVEN
(* probe = "ENGINE.u_fifo.u_ram.words_q.kept_q" *) logic [63:0] fifo_kept;
(* probe = "ENGINE.u_fifo.u_ram.words_q.kept_index" *) logic [8:0] fifo_kept_index;
// verilator lint_on UNDRIVEN

// The states of topa_region and topa_walker, whose types are their own.
localparam logic [2:0] OutOff = 0, OutWaitEntry = 1, OutWrite = 2, OutStopped = 3, OutError = 4;
localparam logic [1:0] WalkDone = 0, WalkIdle = 1, WalkRead = 2, WalkCheck = 3;
