/* The packets of a PEBS record (PKT-27 to PKT-29), which libipt does not know. */
#ifndef SIM_HW_PEBS_PACKETS_H
#define SIM_HW_PEBS_PACKETS_H

#define EXTENDED	0x02
#define BBP		0x63
#define BBP_SHORT_ITEMS 0x80
#define BEP		0x33
#define BEP_HAS_FUP	0x80
#define IS_BIP(header)	(((header) & 7) == 4)

#endif
