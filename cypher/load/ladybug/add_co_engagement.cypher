COPY CO_ENGAGED FROM (LOAD FROM $rows RETURN user_key, other_key, shared, synchrony, weight);
