// SPDX-License-Identifier: MIT
// The output engine's state machine: which region is in use, and the base and index that name it.
// It changes region in the cycle that takes the last word of the one before, if the next is known.
// Nothing here changes while words only move within a region.
module topa_region #(
  parameter int unsigned AddrBits = 52
) (
  input  logic                 clk_i,
  input  logic                 rst_ni,
  input  logic                 rest_on_end_i,

  // As in pt_output.
  input  logic                 set_base_i,
  input  logic [AddrBits-1:7]  base_i,
  output logic [AddrBits-1:7]  base_o,
  input  logic                 set_index_i,
  input  logic [24:0]          index_i,
  output logic [24:0]          index_o,
  input  logic                 start_i,
  input  logic                 topa_i,
  output logic                 open_o,
  input  logic                 done_i,
  output logic                 running_o,
  output logic                 int_o,
  output logic                 stopped_o,
  output logic                 error_o,

  output logic                 off_o,
  output logic                 opening_o,  // from the start to the cycle with open_o

  // From the walker.
  output logic                 walking_o,
  output logic                 starved_o,
  input  logic                 next_valid_i,
  input  topa_pkg::region_t    next_i,
  input  logic [AddrBits-1:12] next_frame_i,
  input  logic [AddrBits-1:12] next_table_i,
  output logic                 next_take_o,

  // For the writer.
  output logic                 valid_o,
  output logic [AddrBits-1:0]  addr_o,
  output logic [31:0]          last_o,  // offset of the last byte
  output logic                 stop_o,
  input  logic [31:0]          offset_i,
  input  logic                 on_link_i,
  input  logic                 filled_i,
  input  logic                 write_valid_i,
  input  logic                 write_ready_i,
  input  topa_pkg::effects_t   write_effects_i
);
  typedef enum logic [2:0] {
    OUT_OFF,
    OUT_WAIT_ENTRY,
    OUT_WRITE,
    OUT_STOPPED,
    OUT_ERROR
  } state_e;

  state_e state_q;
  logic topa_q, awaited, bad_start;

  // The END entry that was last followed (OPEN-2).
  logic [AddrBits-1:7] link_base_q;
  logic [24:0] link_index_q;

  logic unused_fields;
  assign unused_fields = next_i.intr ^ write_effects_i.fills;

  assign off_o = state_q == OUT_OFF;
  assign starved_o = state_q == OUT_WAIT_ENTRY;
  assign valid_o = state_q == OUT_WRITE;
  assign running_o = starved_o || valid_o;
  assign walking_o = running_o && topa_q;
  assign open_o = !starved_o && !error_o;
  assign awaited = starved_o && next_valid_i;

  always_comb begin
    next_take_o = awaited;
    if (filled_i) next_take_o = next_valid_i && topa_q && !stop_o;
  end

  always_comb begin
    bad_start = 1'b0;
    if (start_i) begin
      if (topa_i) bad_start = base_o[11:7] != '0;  // TOPA-21
      else bad_start = (index_o & index_o + 25'd1) != '0 || (base_o[31:7] & index_o) != '0
          || (offset_i[31:7] & ~index_o) != '0;  // SR-3
    end
  end

  always_ff @(posedge clk_i) begin
    {int_o, stopped_o, error_o} <= '0;
    if (write_valid_i && write_ready_i) begin
      {int_o, stopped_o} <= {write_effects_i.intr, write_effects_i.stop};
    end
    opening_o <= start_i || opening_o && !open_o;

    if (filled_i && stop_o) begin
      state_q <= OUT_STOPPED;
    end else if (filled_i && topa_q) begin
      state_q <= OUT_WAIT_ENTRY;
      index_o <= index_o + 25'd1;
    end

    if (next_take_o) begin
      state_q <= OUT_WRITE;
      addr_o <= {next_frame_i, 12'd0};
      last_o <= topa_pkg::last_offset(next_i.size);
      stop_o <= next_i.stop;
      if (next_i.linked) begin  // TOPA-6
        base_o <= {next_table_i, 5'd0};
        index_o <= '0;
        link_base_q <= base_o;
        link_index_q <= starved_o ? index_o : index_o + 25'd1;
      end
      if (next_i.bad || starved_o && !next_i.linked
          && (offset_i & ~topa_pkg::last_offset(next_i.size)) != '0) begin  // TOPA-22
        state_q <= OUT_ERROR;
        error_o <= 1'b1;
      end
    end

    if (!rst_ni) begin
      state_q <= OUT_OFF;
      base_o <= '0;
      index_o <= '0;
      {opening_o, int_o, stopped_o, error_o} <= '0;
    end else if (off_o) begin
      if (set_base_i) base_o <= base_i;
      if (set_index_i) index_o <= index_i;
      if (start_i) begin
        state_q <= bad_start ? OUT_ERROR : topa_i ? OUT_WAIT_ENTRY : OUT_WRITE;
        error_o <= bad_start;
        topa_q <= topa_i;
        addr_o <= {base_o, 7'd0};  // SR-1
        last_o <= {index_o, 7'h7f};
        stop_o <= 1'b0;
      end
    end else if (done_i) begin
      state_q <= OUT_OFF;
      if (on_link_i && rest_on_end_i) begin
        base_o <= link_base_q;
        index_o <= link_index_q;
      end
    end
  end

`ifndef SYNTHESIS
  always_ff @(posedge clk_i) if (rst_ni) begin : checks
    a_off_is_quiet: assert (!off_o || !(opening_o || int_o || stopped_o || error_o || on_link_i));
    a_only_tables_starve: assert (!starved_o || topa_q && !on_link_i);
    a_error_halts: assert (!error_o || state_q == OUT_ERROR);
    a_stop_halts: assert (!stopped_o || state_q == OUT_STOPPED);
    if (valid_o) begin
      a_offset_is_in_the_region: assert (offset_i <= last_o);
      a_region_is_aligned_to_its_size: assert (&last_o[6:0] && (last_o & last_o + 32'd1) == '0
          && (addr_o[31:0] & last_o) == '0);
    end
  end
`endif
endmodule
