// Every tab starts with this one.
const int SPARKS = 5;

vec2 spark_position(int spark, float time) {
    float n = float(spark);
    return vec2(0.7, 0.4) * sin(time * vec2(0.9 + 0.17 * n, 1.7 - 0.13 * n) + vec2(1.3, 2.1) * n);
}

vec3 spark_colour(int spark) {
    return 0.55 + 0.45 * cos(6.2831853 * (float(spark) / float(SPARKS) + vec3(0.0, 0.33, 0.67)));
}
