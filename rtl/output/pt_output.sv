// SPDX-License-Identifier: MIT
// The output engine: carries trace bytes to memory.
//
//   bytes -> pt_fifo -> pt_writer -> write port
//                          ^
//        read port -> topa_walker
module pt_output #(
  parameter int unsigned FifoBytes = 4096
) (
  input  logic             clk_i,
  input  logic             rst_ni,
  input  logic [5:0]       phys_bits_i,
  input  logic             multi_entry_i,
  input  pt_pkg::options_t options_i,
  input  logic             topa_i,
  input  pt_pkg::phase_e   phase_i,
  input  logic             trigger_en_i,

  input  logic             write_base_i,
  input  logic             write_mask_ptrs_i,
  input  logic [63:0]      msr_wdata_i,
  output pmu_pkg::phys_t   base_o,
  output logic [24:0]      index_o,
  output logic [31:0]      offset_o,

  output logic             open_o,     // the first region is known, or there will be none
  output logic             flushed_o,
  output logic             idle_o,
  output logic             dropping_o,
  output logic             int_o,
  output logic             stopped_o,
  output logic             error_o,

  input  logic [3:0]       count_i,
  input  logic [63:0]      data_i,
  output logic             room_o,
  output logic [3:0]       entering_count_o,  // count_i, or the padding of a flush
  output logic [63:0]      entering_data_o,

  output logic             read_valid_o,
  input  logic             read_ready_i,
  output pmu_pkg::phys_t   read_addr_o,
  input  logic             reply_valid_i,
  input  logic [63:0]      reply_data_i,
  output logic             write_valid_o,
  input  logic             write_ready_i,
  output pmu_pkg::phys_t   write_addr_o,
  output logic [63:0]      write_data_o,
  output logic [7:0]       write_strobe_o
);
  logic start, flushing, off, starved, halted, writer_busy, walker_busy, busy, at_boundary;
  logic region_valid, region_take, word_valid, word_take, empty;
  pt_pkg::region_t region;
  logic [39:0] region_table;
  logic [63:0] word;
  logic [3:0] word_count, position;
  logic [2:0] lane;

  // With Stopped or Error still set, an enable starts nothing (MSR-16).
  assign start = phase_i == pt_pkg::TRACE_OFF && trigger_en_i;
  assign flushing = phase_i == pt_pkg::TRACE_FLUSH;
  assign dropping_o = off || halted;
  assign open_o = !starved && !error_o;
  assign busy = writer_busy || walker_busy;
  assign idle_o = empty && !busy && !write_valid_o && count_i == '0;

  always_comb begin
    entering_count_o = count_i;
    entering_data_o = data_i;
    flushed_o = 1'b0;
    if (flushing) begin
      if (!options_i.pad_flush || position == '0 || dropping_o) begin
        flushed_o = idle_o;
      end else if (room_o) begin
        entering_count_o = 4'd8 - 4'(position[2:0]);
        entering_data_o = '0;
      end
    end
  end

  logic control_en, control_clk, writer_clk;

  assign control_en = start || flushing || write_base_i || write_mask_ptrs_i || busy || at_boundary;

  pmu_clock_gate u_control_gate (.clk_i, .rst_ni, .en_i(control_en), .clk_o(control_clk));
  pmu_clock_gate u_writer_gate (
    .clk_i, .rst_ni,
    .en_i (control_en || word_valid || write_valid_o),
    .clk_o(writer_clk)
  );

  pt_fifo #(.Bytes(FifoBytes)) u_fifo (
    .clk_i, .room_o,
    .clear_i   (dropping_o || phase_i == pt_pkg::TRACE_OPEN),
    .position_i(offset_o[3:0]),
    .depth_i   (options_i.fifo_bytes),
    .flush_i   (flushing),
    .count_i   (entering_count_o),
    .data_i    (entering_data_o),
    .position_o(position),
    .valid_o   (word_valid),
    .data_o    (word),
    .lane_o    (lane),
    .count_o   (word_count),
    .pop_i     (word_take),
    .empty_o   (empty)
  );

  topa_walker u_walker (
    .rst_ni, .phys_bits_i, .multi_entry_i,
    .clk_i     (control_clk),
    .prefetch_i(options_i.prefetch),
    .start_i   (start),
    .table_i   (base_o[51:12]),
    .index_i   (index_o),
    .run_i     (topa_i && !dropping_o),
    .starved_i (starved),
    .busy_o    (walker_busy),
    .valid_o   (region_valid),
    .region_o  (region),
    .table_o   (region_table),
    .take_i    (region_take),
    .read_valid_o, .read_ready_i, .read_addr_o, .reply_valid_i, .reply_data_i
  );

  pt_writer u_writer (
    .rst_ni, .multi_entry_i, .options_i, .topa_i,
    .write_base_i, .write_mask_ptrs_i, .msr_wdata_i, .base_o, .index_o, .offset_o,
    .clk_i         (writer_clk),
    .control_clk_i (control_clk),
    .at_boundary_o (at_boundary),
    .start_i       (start),
    .close_i       (flushed_o),
    .off_o         (off),
    .starved_o     (starved),
    .halted_o      (halted),
    .busy_o        (writer_busy),
    .int_o, .stopped_o, .error_o,
    .region_valid_i(region_valid),
    .region_i      (region),
    .region_table_i(region_table),
    .region_take_o (region_take),
    .word_valid_i  (word_valid),
    .word_i        (word),
    .lane_i        (lane),
    .count_i       (word_count),
    .word_take_o   (word_take),
    .write_valid_o, .write_ready_i, .write_addr_o, .write_data_o, .write_strobe_o
  );
endmodule
