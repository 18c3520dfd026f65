// SPDX-License-Identifier: MIT
// Turns retired instructions into packet bytes:
//
//   pt_enables -> pt_flow -> pt_queue -> pt_packetizer
//   pt_timer   ----^
module pt_encoder (
  input  logic           clk_i,
  input  logic           rst_ni,
  input  pt_pkg::ctl_t   mode_i,
  input  logic [7:0]     core_ratio_i,
  input  logic [63:0]    cr3_match_i,
  input  pt_pkg::phase_e phase_i,
  input  logic           trigger_en_i,
  input  logic           mute_i,  // drop everything, queued packets too

  input  pmu_pkg::flow_e flow_i,
  input  pmu_pkg::ip_t   ip_i,
  input  logic [3:0]     count_i,
  input  logic [31:0]    lengths_i,
  input  pmu_pkg::ip_t   next_ip_i,
  input  logic           kernel_i,
  input  logic [63:0]    data_i,
  input  logic [63:0]    cr3_i,
  input  logic [55:0]    tsc_i,
  input  logic [31:0]    tag_i,
  input  logic           filtered_i,
  input  logic           in_filter_i,
  input  logic           in_stop_i,
  input  pt_pkg::block_t block_i,
  input  logic [63:0]    block_data_i,

  // One cycle ahead of the rest: straight from the ports.
  input  logic [18:0]    port_tsc_i,
  input  logic [23:0]    port_crystal_i,
  input  logic [8:0]     port_crystal_tsc_i,

  output logic           context_en_o,
  output logic           filter_en_o,
  output logic           trace_stop_o,
  input  logic           psb_due_i,
  output logic           psb_sent_o,
  output logic           idle_o,

  input  logic           room_i,
  output logic [3:0]     count_o,
  output logic [63:0]    data_o,
  output logic [31:0]    tag_o
);
  logic clear, sync, live, was_on, is_on, mtc_due, cyc_due, overflow;
  logic push, full, empty;
  logic [1:0] pop;
  pt_pkg::packets_t packets, head_packets, second_packets;
  pt_pkg::tnt_t tnt, head_tnt;
  pt_pkg::crystal_t crystal, head_crystal;
  pmu_pkg::ip_t fup_ip, head_fup_ip, head_next_ip, second_next_ip;
  logic [63:0] head_payload;
  logic [55:0] head_tsc;
  logic [31:0] head_tag;

  assign clear = mute_i || phase_i == pt_pkg::TRACE_OFF;
  assign sync = trigger_en_i && phase_i == pt_pkg::TRACE_SYNC;
  assign live = trigger_en_i && (phase_i == pt_pkg::TRACE_BEGIN || phase_i == pt_pkg::TRACE_RUN);
  assign idle_o = empty && !overflow && count_o == '0 && !push;

  pt_enables u_enables (
    .clk_i, .rst_ni, .mode_i, .cr3_match_i,
    .trigger_i(sync || live),
    .live_i   (live),
    .begin_i  (phase_i == pt_pkg::TRACE_BEGIN),
    .flow_i, .kernel_i, .cr3_i, .filtered_i, .in_filter_i, .in_stop_i,
    .context_en_o, .filter_en_o, .trace_stop_o,
    .was_on_o (was_on),
    .is_on_o  (is_on)
  );

  pt_timer u_timer (
    .clk_i, .mode_i,
    .run_i        (trigger_en_i),
    .tsc_i        (port_tsc_i),
    .crystal_i    (port_crystal_i),
    .crystal_tsc_i(port_crystal_tsc_i),
    .crystal_o    (crystal),
    .mtc_due_o    (mtc_due),
    .cyc_due_o    (cyc_due)
  );

  pt_flow u_flow (
    .clk_i, .rst_ni, .mode_i,
    .clear_i     (clear),
    .sync_i      (sync),
    .live_i      (live),
    .flow_i, .ip_i, .count_i, .lengths_i, .next_ip_i, .block_i, .psb_due_i, .psb_sent_o,
    .now_i       (tsc_i[18:0]),
    .context_en_i(context_en_o),
    .filter_en_i (filter_en_o),
    .was_on_i    (was_on),
    .is_on_i     (is_on),
    .trace_stop_i(trace_stop_o),
    .mtc_due_i   (mtc_due),
    .cyc_due_i   (cyc_due),
    .full_i      (full),
    .empty_i     (empty),
    .push_o      (push),
    .packets_o   (packets),
    .tnt_o       (tnt),
    .fup_ip_o    (fup_ip),
    .overflow_o  (overflow)
  );

  pt_queue u_queue (
    .clk_i, .rst_ni, .next_ip_i, .tsc_i, .tag_i,
    .clear_i  (clear),
    .push_i   (push),
    .packets_i(packets),
    .tnt_i    (tnt),
    .fup_ip_i (fup_ip),
    .payload_i(packets.ptw4 || packets.ptw8 ? data_i : packets.bip ? block_data_i : cr3_i),
    .crystal_i(crystal),
    .full_o   (full),
    .pop_i    (pop),
    .packets_o(head_packets),
    .tnt_o    (head_tnt),
    .fup_ip_o (head_fup_ip),
    .next_ip_o(head_next_ip),
    .payload_o(head_payload),
    .tsc_o    (head_tsc),
    .crystal_o(head_crystal),
    .tag_o    (head_tag),
    .empty_o  (empty),
    .second_packets_o(second_packets),
    .second_next_ip_o(second_next_ip)
  );

  pt_packetizer u_packetizer (
    .clk_i, .rst_ni, .mode_i, .core_ratio_i, .count_o, .data_o, .tag_o,
    .clear_i  (clear),
    .sync_i   (sync),
    .now_i    (tsc_i[18:0]),
    .go_i     (!empty && room_i),
    .packets_i(head_packets),
    .tnt_i    (head_tnt),
    .fup_ip_i (head_fup_ip),
    .next_ip_i(head_next_ip),
    .payload_i(head_payload),
    .tsc_i    (head_tsc),
    .crystal_i(head_crystal),
    .tag_i    (head_tag),
    .pop_o    (pop),
    .second_packets_i(second_packets),
    .second_next_ip_i(second_next_ip)
  );
endmodule
