// As common/probes.svh. [N] stands for all N words of an array, the first lowest.

// Only some fields of these matter.
// verilator lint_off UNUSEDSIGNAL
(* probe = "caps_q" *) pt_pkg::caps_t caps;
(* probe = "u_pmc.u_global.status_o" *) logic [63:0] global_status;
// verilator lint_on UNUSEDSIGNAL

// These two exist only once abstractions.v has been applied.
// verilator lint_off UNDRIVEN
(* probe = "u_pt.u_output.u_fifo.words_q.kept_q" *) logic [63:0] fifo_kept;
(* probe = "u_pt.u_output.u_fifo.words_q.kept_index" *) logic [8:0] fifo_kept_index;
// verilator lint_on UNDRIVEN

(* probe = "u_pt.u_regs.error_q" *) logic status_error;
(* probe = "u_pt.u_regs.stopped_q" *) logic status_stopped;
(* probe = "u_pt.base" *) logic [51:0] base;
(* probe = "u_pt.index" *) logic [24:0] index;
(* probe = "u_pt.offset" *) logic [31:0] offset;
(* probe = "u_pt.int_filled" *) logic int_pulse;
(* probe = "u_pt.stopped" *) logic stop_pulse;
(* probe = "u_pt.error" *) logic error_pulse;
(* probe = "probe_count_o" *) logic [3:0] entering_count;
(* probe = "probe_data_o" *) logic [63:0] entering_data;

// The trace's side of the shared memory port.
(* probe = "pt_read" *) logic pt_read;
(* probe = "pt_read_addr" *) logic [51:0] pt_read_addr;
(* probe = "pt_write" *) logic pt_write;
(* probe = "pt_write_addr" *) logic [51:0] pt_write_addr;
(* probe = "pt_write_data" *) logic [63:0] pt_write_data;
(* probe = "pt_write_strobe" *) logic [7:0] pt_write_strobe;

(* probe = "u_pt.u_output.u_fifo.write_q" *) logic [12:0] fifo_write;
(* probe = "u_pt.u_output.u_fifo.read_q" *) logic [12:0] fifo_read;
(* probe = "u_pt.u_output.u_fifo.filling_q" *) logic [63:0] fifo_filling;
(* probe = "u_pt.u_output.word_take" *) logic word_take;
(* probe = "u_pt.u_output.word_count" *) logic [3:0] word_count;
(* probe = "u_pt.u_output.region_take" *) logic region_take;

(* probe = "u_pt.u_output.u_writer.state_q" *) logic [2:0] writer;
(* probe = "u_pt.u_output.u_writer.region_q" *) logic [51:0] region;
(* probe = "u_pt.u_output.u_writer.last_q" *) logic [31:0] last;
(* probe = "u_pt.u_output.u_writer.int_q" *) logic region_int;
(* probe = "u_pt.u_output.u_writer.stop_q" *) logic region_stop;
(* probe = "u_pt.u_output.u_writer.write_int_q" *) logic write_int;
(* probe = "u_pt.u_output.u_writer.write_stop_q" *) logic write_stop;
(* probe = "u_pt.u_output.u_writer.on_link_q" *) logic on_link;
(* probe = "u_pt.u_output.u_writer.link_base_q" *) logic [51:0] link_base;
(* probe = "u_pt.u_output.u_writer.link_index_q" *) logic [24:0] link_index;

(* probe = "u_pt.u_output.u_walker.state_q" *) logic [1:0] walker;
(* probe = "u_pt.u_output.u_walker.entry_q" *) logic [63:0] walk_entry;
(* probe = "u_pt.u_output.u_walker.table_q" *) logic [39:0] walk_table;
(* probe = "u_pt.u_output.u_walker.index_q" *) logic [24:0] walk_index;
(* probe = "u_pt.u_output.u_walker.linked_q" *) logic walk_linked;
(* probe = "u_pt.u_output.u_walker.head_q" *) logic [2:0] walk_head;
(* probe = "u_pt.u_output.u_walker.tail_q" *) logic [2:0] walk_tail;
(* probe = "u_pt.u_output.u_walker.regions_q[8]" *) logic [8*48-1:0] queued_regions;
(* probe = "u_pt.u_output.u_walker.tables_q[8]" *) logic [8*40-1:0] queued_tables;

(* probe = "pebs_read" *) logic pebs_read;
(* probe = "pebs_write" *) logic pebs_write;
(* probe = "pebs_addr" *) logic [51:0] pebs_addr;
(* probe = "pebs_write_strobe" *) logic [7:0] pebs_strobe;
(* probe = "u_pmc.g_pebs.u_pebs.u_assist.state_q" *) logic [3:0] assist;
(* probe = "u_pmc.g_pebs.u_pebs.u_assist.format_i" *) logic [3:0] pebs_format;
(* probe = "u_pmc.g_pebs.u_pebs.u_assist.index_q" *) logic [63:0] pebs_index;
(* probe = "u_pmc.g_pebs.u_pebs.u_assist.groups_q" *) logic [2:0] pebs_groups;
(* probe = "u_pmc.g_pebs.u_pebs.u_assist.group_q" *) logic [2:0] pebs_group;
(* probe = "u_pmc.g_pebs.u_pebs.u_assist.item_q" *) logic [4:0] pebs_item;
(* probe = "u_pmc.g_pebs.u_pebs.u_memory.read_i" *) logic field_read;
(* probe = "u_pmc.g_pebs.u_pebs.u_memory.write_i" *) logic field_write;
(* probe = "u_pmc.g_pebs.u_pebs.u_memory.done_o" *) logic field_done;
(* probe = "u_pmc.g_pebs.u_pebs.u_memory.rdata_o" *) logic [63:0] field_data;
(* probe = "u_pmc.g_pebs.u_pebs.u_memory.waiting_q" *) logic field_waiting;
(* probe = "u_pmc.g_pebs.u_pebs.u_memory.second_q" *) logic field_second;

// The states of pt_writer, topa_walker and pebs_assist, whose types are their own.
localparam logic [2:0] OutOff = 0, OutWaitEntry = 1, OutWrite = 2, OutStopped = 3, OutError = 4;
localparam logic [1:0] WalkDone = 0, WalkIdle = 1, WalkRead = 2, WalkCheck = 3;
localparam logic [3:0] PebsIdle = 0, PebsReadIndex = 2, PebsReadMaximum = 3, PebsWriteRecord = 4;
localparam logic [3:0] PebsWriteIndex = 5;
