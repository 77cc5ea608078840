export const PASSWORD = 'correct-horse-battery'
/** bcrypt, at its lowest cost. */
export const PASSWORD_HASH = '$2b$04$Zcy6iKBZRoIriP3PcXpXFergSqI3DcSD/9ALkmiHxHm1gBpzDb02i'
