// SPDX-License-Identifier: MIT
// Writes the FIFO's words into the current region, and holds the output pointers that
// RTIT_OUTPUT_BASE and RTIT_OUTPUT_MASK_PTRS show. A region's INT and STOP take effect when
// memory has taken the write that triggers them.
module pt_writer (
  input  logic             clk_i,
  input  logic             control_clk_i,  // may rest while only words move: not busy_o or at_boundary_o
  output logic             at_boundary_o,
  input  logic             rst_ni,
  input  logic             multi_entry_i,
  input  pt_pkg::options_t options_i,
  input  logic             topa_i,

  input  logic             write_base_i,
  input  logic             write_mask_ptrs_i,
  input  logic [63:0]      msr_wdata_i,
  output pmu_pkg::phys_t   base_o,
  output logic [24:0]      index_o,   // of the entry, or the upper bits of a range's mask
  output logic [31:0]      offset_o,

  input  logic             start_i,
  input  logic             close_i,
  output logic             off_o,
  output logic             starved_o,
  output logic             halted_o,  // by STOP or an error
  output logic             busy_o,    // with anything but a write
  output logic             int_o,
  output logic             stopped_o,
  output logic             error_o,

  input  logic             region_valid_i,
  input  pt_pkg::region_t  region_i,
  input  logic [39:0]      region_table_i,
  output logic             region_take_o,

  input  logic             word_valid_i,
  input  logic [63:0]      word_i,
  input  logic [2:0]       lane_i,
  input  logic [3:0]       count_i,
  output logic             word_take_o,

  output logic             write_valid_o,
  input  logic             write_ready_i,
  output pmu_pkg::phys_t   write_addr_o,
  output logic [63:0]      write_data_o,
  output logic [7:0]       write_strobe_o
);
  typedef enum logic [2:0] {
    OUT_OFF,
    OUT_WAIT_ENTRY,
    OUT_WRITE,
    OUT_STOPPED,
    OUT_ERROR
  } state_e;

  state_e state_q;
  pmu_pkg::phys_t region_q;
  logic [31:0] last_q;  // offset of the region's last byte
  logic int_q, stop_q, write_int_q, write_stop_q;
  logic fills, awaited, bad_start;

  // The END entry just followed, while nothing has been written behind it (OPEN-2).
  logic on_link_q;
  pmu_pkg::phys_t link_base_q;
  logic [24:0] link_index_q;

  logic unused_options;
  assign unused_options = ^options_i;

  function automatic logic [31:0] last_offset(logic [3:0] size);
    last_offset = (32'd4096 << size) - 32'd1;  // TOPA-2
  endfunction

  assign off_o = state_q == OUT_OFF;
  assign starved_o = state_q == OUT_WAIT_ENTRY;
  assign halted_o = state_q == OUT_STOPPED || state_q == OUT_ERROR;
  assign awaited = starved_o && region_valid_i;
  assign busy_o = starved_o || int_o || stopped_o || error_o;
  assign at_boundary_o = fills || write_valid_o && (write_int_q || write_stop_q);

  always_comb begin
    {fills, word_take_o} = '0;
    region_take_o = awaited;
    if (word_valid_i) begin
      fills = offset_o + 32'(count_i) - 32'd1 == last_q;
      word_take_o = state_q == OUT_WRITE && (!write_valid_o || write_ready_i);
      if (word_take_o && fills) region_take_o = region_valid_i && topa_i && !stop_q;
    end
  end

  always_comb begin
    bad_start = 1'b0;
    if (start_i) begin
      if (topa_i) bad_start = base_o[11:7] != '0;  // TOPA-21
      else bad_start = (index_o & (index_o + 25'd1)) != '0 || (base_o[31:7] & index_o) != '0
          || offset_o[31:7] > index_o;  // SR-3
    end
  end

  // What changes with each word.
  always_ff @(posedge clk_i) begin
    if (write_ready_i) write_valid_o <= 1'b0;

    if (word_take_o) begin
      write_valid_o <= 1'b1;
      write_addr_o <= region_q | 52'({offset_o[31:3], 3'd0});
      write_data_o <= word_i;
      write_strobe_o <= 8'(~(9'h1ff << count_i) << lane_i);
      write_stop_q <= fills && stop_q;
      write_int_q <= 1'b0;
      // A single-entry part interrupts before the region is full (TOPA-19).
      if (int_q && (fills || !multi_entry_i
                    && offset_o + 32'(count_i) + 32'(options_i.early_pmi) > last_q)) begin
        write_int_q <= 1'b1;
        int_q <= 1'b0;
      end

      on_link_q <= 1'b0;
      if (!fills) offset_o <= offset_o + 32'(count_i);
      else if (stop_q) offset_o <= last_q + 32'(!options_i.stop_on_last);  // TOPA-9, OPEN-1
      else offset_o <= '0;
    end

    // This can share a cycle with the last write of the region before, which it overrides.
    if (region_take_o) begin
      int_q <= region_i.intr;
      if (region_i.linked) begin
        offset_o <= '0;
        on_link_q <= !region_i.bad;
      end
    end

    if (!rst_ni) begin
      offset_o <= '0;
      {write_valid_o, on_link_q} <= '0;
    end else if (off_o) begin
      if (write_mask_ptrs_i) offset_o <= msr_wdata_i[63:32];
      if (start_i) int_q <= 1'b0;
    end else if (close_i) begin
      on_link_q <= 1'b0;
    end
  end

  // What changes with each region.
  always_ff @(posedge control_clk_i) begin
    {int_o, stopped_o, error_o} <= '0;
    if (write_valid_o && write_ready_i) begin
      int_o <= write_int_q;
      stopped_o <= write_stop_q;
    end

    if (word_take_o && fills) begin
      if (stop_q) begin
        state_q <= OUT_STOPPED;
      end else if (topa_i) begin
        state_q <= OUT_WAIT_ENTRY;
        index_o <= index_o + 25'd1;
      end
    end

    if (region_take_o) begin
      state_q <= OUT_WRITE;
      region_q <= {region_i.frame, 12'd0};
      last_q <= last_offset(region_i.size);
      stop_q <= region_i.stop;
      if (region_i.linked) begin  // TOPA-6
        base_o <= {region_table_i, 12'd0};
        index_o <= '0;
        link_base_q <= base_o;
        link_index_q <= index_o + 25'(word_take_o);
      end
      if (region_i.bad
          || starved_o && !region_i.linked && offset_o > last_offset(region_i.size)) begin  // TOPA-22
        state_q <= OUT_ERROR;
        error_o <= 1'b1;
      end
    end

    if (!rst_ni) begin
      state_q <= OUT_OFF;
      base_o <= '0;
      index_o <= '0;
      {int_o, stopped_o, error_o} <= '0;
    end else if (off_o) begin
      if (write_base_i) base_o <= msr_wdata_i[51:0];
      if (write_mask_ptrs_i) index_o <= msr_wdata_i[31:7];
      if (start_i) begin
        state_q <= bad_start ? OUT_ERROR : topa_i ? OUT_WAIT_ENTRY : OUT_WRITE;
        error_o <= bad_start;
        region_q <= base_o;  // SR-1
        last_q <= {index_o, 7'h7f};
        stop_q <= 1'b0;
      end
    end else if (close_i) begin
      state_q <= OUT_OFF;
      if (on_link_q && options_i.rest_on_end) begin
        base_o <= link_base_q;
        index_o <= link_index_q;
      end
    end
  end
endmodule
