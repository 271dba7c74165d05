/* SPDX-License-Identifier: GPL-2.0 OR Linux-OpenIB */
#pragma once

/* For ASCII. */
#define __char_between(character, low, high) \
	((unsigned char)((character) - (low)) <= (high) - (low))
#define isdigit(character) __char_between(character, '0', '9')
#define islower(character) __char_between(character, 'a', 'z')
#define isupper(character) __char_between(character, 'A', 'Z')
#define isalpha(character) islower((character) | 0x20)
#define isprint(character) __char_between(character, ' ', '~')
#define isascii(character) __char_between(character, 0, 0x7f)

static __always_inline int isalnum(int character)
{
	return isalpha(character) || isdigit(character);
}

static __always_inline int isxdigit(int character)
{
	return isdigit(character) || __char_between(character | 0x20, 'a', 'f');
}

static __always_inline int isspace(int character)
{
	return character == ' ' || __char_between(character, '\t', '\r');
}

static __always_inline unsigned char tolower(unsigned char character)
{
	return isupper(character) ? character | 0x20 : character;
}

static __always_inline unsigned char toupper(unsigned char character)
{
	return islower(character) ? character & ~0x20 : character;
}
