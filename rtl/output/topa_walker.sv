// SPDX-License-Identifier: MIT
// Reads ToPA entries ahead of the writer, follows END links, and queues the regions that it
// finds. A bad entry is queued too, so it is reported only when output reaches it (OPEN-3).
module topa_walker (
  input  logic            clk_i,
  input  logic            rst_ni,
  input  logic [5:0]      phys_bits_i,
  input  logic            multi_entry_i,
  input  logic [2:0]      prefetch_i,  // regions to hold beyond the one in use

  input  logic            start_i,     // forget every entry (TOPA-15) and walk from here
  input  logic [39:0]     table_i,
  input  logic [24:0]     index_i,
  input  logic            run_i,
  input  logic            starved_i,   // the writer has no region
  output logic            busy_o,

  output logic            valid_o,
  output pt_pkg::region_t region_o,
  output logic [39:0]     table_o,     // that holds the region's entry
  input  logic            take_i,

  output logic            read_valid_o,
  input  logic            read_ready_i,
  output pmu_pkg::phys_t  read_addr_o,
  input  logic            reply_valid_i,
  input  logic [63:0]     reply_data_i
);
  typedef enum logic [1:0] {
    WALK_DONE,  // at a STOP or a bad entry, or not started
    WALK_IDLE,
    WALK_READ,
    WALK_CHECK
  } state_e;

  typedef struct packed {
    logic [11:0] reserved63;
    logic [39:0] frame;
    logic [1:0]  reserved11;
    logic [3:0]  size;
    logic        reserved5;
    logic        stop;
    logic        reserved3;
    logic        intr;
    logic        reserved1;
    logic        is_end;
  } entry_t;

  state_e state_q;
  entry_t entry_q;
  logic [39:0] table_q;
  logic [24:0] index_q;
  logic linked_q, bad, wanted, push;

  logic [47:0] regions_q[8];
  logic [39:0] tables_q[8];
  logic [2:0] head_q, tail_q, level;

  assign level = tail_q - head_q;
  assign valid_o = level != '0;
  assign region_o = regions_q[head_q];
  assign table_o = tables_q[head_q];
  assign wanted = state_q == WALK_IDLE && run_i && (level < prefetch_i || starved_i && !valid_o);
  assign busy_o = state_q == WALK_READ || state_q == WALK_CHECK || wanted;
  assign push = state_q == WALK_CHECK && (bad || !entry_q.is_end);

  always_comb begin
    bad = 1'b0;
    if (state_q == WALK_CHECK) begin
      bad = {entry_q.reserved11, entry_q.reserved5, entry_q.reserved3, entry_q.reserved1} != '0
          || {entry_q.reserved63, entry_q.frame, 12'd0} >> phys_bits_i != '0;  // TOPA-20, TOPA-21
      if (entry_q.is_end) begin
        bad |= entry_q.intr || entry_q.stop || index_q == '0;  // TOPA-23, TOPA-24
        bad |= !multi_entry_i && entry_q.frame != table_q;  // TOPA-25
      end else begin
        bad |= (entry_q.frame & ~(~40'd0 << entry_q.size)) != '0;  // TOPA-21
        bad |= !multi_entry_i && index_q != '0;  // TOPA-25
      end
    end
  end

  always_ff @(posedge clk_i) begin
    if (take_i) head_q <= head_q + 3'd1;
    if (!rst_ni || start_i) begin
      state_q <= rst_ni ? WALK_IDLE : WALK_DONE;
      table_q <= table_i;
      index_q <= index_i;
      {linked_q, read_valid_o, head_q, tail_q} <= '0;
    end else if (wanted) begin
      state_q <= WALK_READ;
      read_valid_o <= 1'b1;
      read_addr_o <= {table_q, 12'd0} + 52'({index_q, 3'd0});
    end else if (state_q == WALK_READ) begin
      if (read_ready_i) read_valid_o <= 1'b0;
      if (reply_valid_i) begin
        state_q <= WALK_CHECK;
        entry_q <= reply_data_i;
      end
    end else if (push) begin
      state_q <= bad || entry_q.stop ? WALK_DONE : WALK_IDLE;
      regions_q[tail_q] <= {bad, linked_q, entry_q.stop, entry_q.intr, entry_q.size, entry_q.frame};
      tables_q[tail_q] <= table_q;
      tail_q <= tail_q + 3'd1;
      index_q <= index_q + 25'd1;  // wraps within the table (TOPA-7)
      linked_q <= 1'b0;
    end else if (state_q == WALK_CHECK) begin
      state_q <= WALK_IDLE;
      table_q <= entry_q.frame;
      index_q <= '0;
      linked_q <= 1'b1;
    end
  end
endmodule
