// The colour of something hot, from cold at 0 to white at 1.
vec3 heat_colour(float heat) {
    return vec3(1.6, 0.9, 0.45) * pow(vec3(clamp(heat, 0.0, 1.0)), vec3(1.5, 4.0, 9.0));
}
